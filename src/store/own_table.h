// Reads and writes the few private rows that every run needs, as the server does with its catalogs. Statements would
// cost a small run more than its own work. Only store/ includes this.
#pragma once

#include "pg/record.h"
#include "pg/scope.h"

namespace scd2::store {

// Some columns of a private table. Each must be a constant, since what is known of it is kept under its address.
struct OwnTable {
    // Of the column `order`, with both ends.
    struct Range {
        int64_t first;
        int64_t last;
    };
    static constexpr Range all{PG_INT64_MIN, PG_INT64_MAX};
    // Returns whether to go on. The values last until then.
    using Visit = std::function<bool(const pg::Record&)>;

    const char* name;
    const char* order;   // the bigint or timestamptz that follows `target` in an index, or null
    const char* columns; // those that the functions below give and take, with commas between

    // Goes through a target's rows from the last to the first.
    void scan(const pg::FreshSnapshot& snapshot, Oid target, Range range, const Visit& visit) const;

    // These run a statement after all if the table has gained a trigger or the like, or a row is contended.
    void insert(const std::vector<pg::Parameters>& rows) const;
    void update(Oid target, const pg::Parameters& values) const; // of a table with one row for each target
    void remove(Oid target, Range range) const;
};

} // namespace scd2::store
