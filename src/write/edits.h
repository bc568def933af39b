// The writes of a run. They wait, in storage that spills, until everything has been read and checked.
#pragma once

#include "pg/progress.h"
#include "pg/sorted_rows.h"
#include "write/bulk_load.h"
#include "write/direct.h"
#include "write/journal.h"
#include "write/row_maker.h"

namespace scd2::write {

// What the table holds before the edits.
enum class Contents : uint8_t {
    Rows,
    Nothing,  // or nothing that the edits leave
    NewTable, // this call has created it, so nothing waits for its rows to be read
};

class Edits : pg::Pinned {
public:
    // Rows are rows of the shape. The edits are journaled for undo if `undoable_run` is given.
    Edits(const definition::Definition& definition, const definition::Shape& shape, const RowMaker& maker,
          Contents contents, std::optional<int64_t> undoable_run);

    // Hands each update and insert on at once. Those of a key must then come by wave, and the inserts last.
    void write_through(DirectWriter& writer) { direct_ = &writer; }

    // Has the new rows sorted by their ordinals, in which order they are numbered. Call it before the first insert().
    void sort_inserts();

    // `stored` is followed by its place.
    void remove(const Cell* stored);
    void close(int32_t wave, const Cell* stored, const Cell* after);
    void rewrite(int32_t wave, const Cell* stored, const Cell* after);

    void mend(int32_t wave, const Cell* stored, const Cell* after);
    // Keys that had no current version are numbered first.
    void insert(bool had_current, int64_t ordinal, const Cell* row);

    // Call under the caller's own settings, which the table's triggers expect.
    void write(pg::Progress& progress);

private:
    bool fills_table() const { return contents_ != Contents::Rows; }
    struct Updates {
        pg::Columns columns;
        PlacedRows rows;
    };

    void update(int32_t step, const std::vector<size_t>& positions, const Cell* stored, const Cell* after);
    void queue_insert(bool had_current, const Cell* row);
    void write_removals();
    std::unique_ptr<DirectWriter> direct_writer() const;
    void insert_directly(DirectWriter& direct, pg::Progress& progress);
    void insert_by_sql(pg::Progress& progress);

    const definition::Definition& definition_;
    const definition::Shape& shape_;
    const RowMaker& maker_;
    Contents contents_;
    pg::Columns inserted_columns_;
    std::optional<Journal> journal_;
    std::optional<pg::Rows> removals_;
    std::map<int32_t, std::unique_ptr<Updates>> updates_;
    std::optional<pg::SortedRows> unordered_;
    int64_t last_order_ = 0;
    bool in_key_order_ = true; // the sort will change nothing
    std::array<std::optional<pg::Rows>, 2> inserts_;
    std::optional<BulkLoad> bulk_;
    DirectWriter* direct_ = nullptr;
    std::vector<Cell> row_;
    int64_t count_ = 0;
    int64_t insert_count_ = 0;
};

} // namespace scd2::write
