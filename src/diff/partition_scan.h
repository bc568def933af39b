// Answers a simple query on a table of many small partitions by reading each whole. To plan and start a scan for each
// would take longer than that.
#pragma once

#include "diff/selection.h"

namespace scd2::diff {

// It lives in the memory context that is current at construction.
class PartitionScan : pg::Pinned {
public:
    using Visit = std::function<void(const Datum* values, const bool* nulls)>;

    // Null if the statement had better run. It selects from the table alone, and has a WHERE and no parameter.
    static std::unique_ptr<PartitionScan> of(const pg::Table& table, pg::Statement& statement);

    // In the table, whether or not the query selects them.
    double expected_rows() const { return expected_rows_; }

    // Under the active snapshot. What it allocates for a row is in the current memory context.
    void run(const Visit& visit) const;

private:
    PartitionScan(const pg::Table& table, std::vector<Oid> leaves, double expected_rows, const Query& query);

    TupleTableSlot* as_table_row(TupleTableSlot* stored, const std::vector<int>& places) const;

    const pg::Table& table_;
    std::vector<Oid> leaves_;
    double expected_rows_;
    std::optional<Selector> selector_;
    TupleTableSlot* row_ = nullptr; // with the table's columns
};

} // namespace scd2::diff
