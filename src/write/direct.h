// Writes a target without statements, where those would do nothing more.
#pragma once

#include "definition/shape.h"
#include "pg/heap_writer.h"
#include "pg/partitions.h"
#include "pg/sorted_rows.h"
#include "write/placed_rows.h"

namespace scd2::write {

// It checks no rights. It lives in the memory context that is current at construction,
// and serves until the table's next invalidation or an error.
class DirectWriter : pg::Pinned {
public:
    enum class Use : uint8_t {
        Steps,    // in one call: all removals, then all updates, then all inserts
        KeyByKey, // perhaps in one transaction after another, so it would not hear of new partitions or revisions
    };

    // Null unless INSERT, UPDATE and DELETE would do nothing but write and keep revisions, and run no code of a user's.
    // The caller has locked the table.
    static std::unique_ptr<DirectWriter> of(const definition::Definition& definition, const definition::Shape& shape,
                                            Use use);

    // Rows can be written while one of these lasts. Call finish() before it ends.
    class Open : pg::Pinned {
    public:
        explicit Open(DirectWriter& writer);
        ~Open();

    private:
        DirectWriter& writer_;
    };

    // False if a new value at one of these positions in the shape could move its row to another partition.
    bool can_update(const std::vector<size_t>& positions) const;
    // The row is a place, and then a value for each position.
    void update(const std::vector<size_t>& positions, const Cell* row);

    // The row has a value for each position. Rows are written a page at a time, and are all there after finish(). If
    // they are not in key order, each gives its rank in it, and they enter the indexes in that order.
    // Returns false, and writes nothing, if no partition takes the row.
    [[nodiscard]] bool insert(const std::vector<size_t>& positions, const Cell* row,
                              std::optional<int64_t> rank = std::nullopt);
    void finish();

    // These two need no Open, and later statements see what they have done.
    void update_all(const std::vector<size_t>& positions, PlacedRows& rows);
    void remove_all(PlacedRows& places);

private:
    struct Leaf {
        std::unique_ptr<pg::HeapWriter> heap; // from its first row on
        std::vector<int> places;              // see pg::places_in()
    };
    struct Ranked {
        size_t leaf;
        int64_t rank;
        ItemPointer place;
    };

    DirectWriter(const definition::Definition& definition, const definition::Shape& shape, pg::Partitions partitions,
                 const std::vector<Node*>& defaults);

    Leaf& open_leaf(size_t index);
    Leaf& leaf_of(const Cell* place);
    AttrNumber later_column(const Leaf& leaf) const;
    void flush_if_full();
    void flush();
    void end_row(const Leaf& leaf, TriggerEvent event);
    void write_all(PlacedRows& rows, const std::function<void(const Cell*)>& write);

    const definition::Shape& shape_;
    Oid table_;
    pg::Partitions partitions_;
    bool may_be_published_;
    MemoryContext context_ = CurrentMemoryContext;
    EState* state_ = nullptr;
    std::vector<int> places_;                          // in a row of the table, of each position in the shape
    std::vector<std::pair<int, ExprState*>> defaults_; // by place
    TupleTableSlot* row_ = nullptr;                    // a new row, with the table's columns
    Trigger* revisions_ = nullptr;                     // the trigger that would keep them
    FmgrInfo revisions_function_{};

    std::vector<Leaf> leaves_;
    std::unordered_map<Oid, size_t> leaf_indexes_;
    std::vector<size_t> open_leaves_;

    MemoryContext queue_memory_ = nullptr;
    std::vector<Ranked> ranked_;              // the queued rows that have a rank
    std::optional<pg::SortedRows> unindexed_; // the written ones: a rank, a leaf and a place
};

// Gives rows new values in these columns: through `direct` if that is given and can, and otherwise by a statement.
void update_placed(const definition::Shape& shape, DirectWriter* direct, const pg::Columns& columns, PlacedRows& rows);

} // namespace scd2::write
