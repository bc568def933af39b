// The versions that keys had before each of the last runs, from the journal played backwards in memory.
#pragma once

#include <set>

#include "engine/lookup.h"
#include "engine/row_store.h"
#include "pg/sorted_rows.h"
#include "store/journal.h"

namespace scd2::operate {

class Rewind : pg::Pinned {
public:
    struct Key {
        engine::RowId row{}; // has its columns
        bool intact = true;  // false if the journal does not fit its versions
        std::vector<timeline::Version> before;
        std::map<int64_t, std::vector<timeline::Version>> after; // by run, for those that edited it
    };

    // Reads the journal of the runs from `first` on, into storage that spills. Only the keys that the runs in `chosen`
    // have edited are given. Use it under the settings of a run.
    Rewind(const definition::Definition& definition, const definition::Shape& shape, int64_t first,
           const std::set<int64_t>& chosen);

    // Has one more key given, which is in a row of the shape. Call it before next().
    void choose(const Cell* row);

    // Drops the last batch of keys and reads the next. Returns false if there is none.
    bool next();
    const std::vector<Key>& keys() const { return keys_; }
    engine::RowStore& rows() { return rows_; }

private:
    struct Page {
        int64_t run = 0;
        int32_t step = 0;
        store::JournalPage::Kind kind = store::JournalPage::Kind::Inserted;
        size_t identifying = 0;
        std::vector<std::optional<size_t>> positions; // none for a column that has been dropped
        bool chosen = false;
    };
    struct Entry {
        const Page* page = nullptr;
        Cell texts = null_cell;
    };

    void read_page(const store::JournalPage& stored, bool chosen);
    void name_every_key(size_t page);
    void add(const Cell* row, std::optional<size_t> page, Cell texts);
    void read_key();
    void play_back(Key& key, const std::vector<Entry>& entries, std::vector<engine::RowId> versions);
    bool take_back(const Entry& entry, std::vector<engine::RowId>& versions, std::set<engine::RowId>& restored);

    const definition::Definition& definition_;
    const definition::Shape& shape_;
    engine::Lookup lookup_;
    engine::RowStore rows_;
    std::vector<Page> pages_;
    pg::SortedRows sorted_; // the key, a serial number, the page, and the page's cells for one row
    const Cell* waiting_ = nullptr;
    bool started_ = false;
    std::vector<Key> keys_;
    std::vector<std::vector<Entry>> entries_; // for each of keys_, the last written first
};

} // namespace scd2::operate
