// Remembers the starts and ends that leave a table, so that late input still stops at them.
#pragma once

#include "definition/shape.h"
#include "pg/sorted_rows.h"
#include "store/marks.h"

namespace scd2::operate {

// Use it under the settings of a run.
class LostBoundaries : pg::Pinned {
public:
    LostBoundaries(const definition::Definition& definition, const definition::Shape& shape);

    // Once for a key. It runs no statement.
    void add(const Cell* key_row, const std::vector<timeline::Instant>& instants);

    // Stores a mark for each that nothing else remembers. Returns whether there was one.
    bool save();

private:
    struct Lost {
        std::vector<Cell> cells; // the key's hash, its scope's, its text and its instants
        std::vector<store::Mark> known;
    };

    bool is_seen_by_all(int64_t scope, timeline::Instant instant) const { return seen_.count({scope, instant}) > 0; }
    void load_known(std::vector<Lost>& batch) const;
    void add_marks(const Lost& lost, store::NewMarks& marks) const;

    const definition::Definition& definition_;
    const definition::Shape& shape_;
    timeline::Rules rules_;
    std::set<std::pair<int64_t, timeline::Instant>> seen_; // when a snapshot or a copy saw every key of a scope
    bool has_rejections_ = false;
    int64_t run_ = 0;
    pg::SortedRows keys_;
};

} // namespace scd2::operate
