// Writes the rows and index entries in one table's own files, with the calls that COPY and logical replication use.
#pragma once

#include "pg/scope.h"
#include "pg/type.h"

namespace scd2::pg {

// Whether an expression holds more than scd2 itself writes in indexes and defaults, and so could call a user's code.
bool runs_other_code(Node* expression);

// Whether the database has any. To ask that of each of many partitions costs more.
bool has_publications();

// It lives in the memory context that is current at construction. The caller has locked the table.
class HeapWriter : Pinned {
public:
    // Its triggers aside.
    static bool can_write(Relation table);

    // Unless `may_be_published`, it does not check that updates and deletes have a replica identity.
    HeapWriter(Relation table, EState* state, bool may_be_published = true);

    // All else is called between these two. After an error, the abort closes the table.
    void open();
    void close();
    Relation table() const { return result_->ri_RelationDesc; } // null while it is closed

    // The caller sets values in the row that each begin function returns, and then calls the function after it. That
    // puts what flush() needs in `memory`. If another transaction has written the old row since the snapshot, update()
    // and remove() return false.
    TupleTableSlot* begin_update(ItemPointer place);
    [[nodiscard]] bool update(MemoryContext memory);
    TupleTableSlot* begin_insert();
    // Returns where flush() will note the row's place.
    ItemPointer queue(MemoryContext memory);

    [[nodiscard]] bool remove(ItemPointer place);

    // The row that update() or remove() has just ended, and the one that update() or queue() has just made.
    TupleTableSlot* old_row() const { return old_; }
    TupleTableSlot* new_row() const { return new_; }

    // Writes the queued rows, and the index entries of those and the updated ones. For a queued row, the indexes that
    // start with the column `later`, if that is not 0, get their entries from the second function.
    void flush(AttrNumber later);
    void add_later_entries(ItemPointer place, AttrNumber later);

private:
    using Indexes = uint32_t; // a bit for each

    struct Index {
        Oid oid;
        size_t start; // of its columns among those of all indexes
    };

    // Those of one row. Its values are taken while they are at hand, which spares taking the stored row apart again.
    struct Entries {
        Indexes wanted;
        Indexes inherited; // those in which it takes over the key of a row that has just been updated
        ItemPointerData place;
        Datum* values; // for the columns of all indexes
        bool* nulls;
    };

    TupleTableSlot* form_row(CmdType command, TupleTableSlot* slot) const;
    Entries entries_of(TupleTableSlot* row, Indexes wanted, Indexes inherited, MemoryContext memory) const;
    Indexes indexes_of(TupleTableSlot* row) const;
    Indexes with_old_key(Indexes among) const;
    Indexes starting_with(AttrNumber column) const;
    void add_entries(size_t index, std::vector<Entries>& rows, bool inherited) const;
    void add_entries_of_old_keys(size_t index);
    void fetch(ItemPointer place) const;
    void add_entry(size_t index, Entries& entries) const;

    Oid oid_;
    EState* state_;
    bool may_be_published_;
    ResultRelInfo* result_ = nullptr;
    std::vector<Index> indexes_;
    Types index_columns_;
    TupleTableSlot* old_ = nullptr;
    TupleTableSlot* new_ = nullptr;
    TupleTableSlot* updated_ = nullptr; // new_, as it is stored
    Indexes vacated_ = 0;               // those in which old_ has an entry, and its successor has none
    std::vector<Entries> of_updated_;
    std::vector<Entries> of_queued_;
    std::vector<TupleTableSlot*> queued_;
};

} // namespace scd2::pg
