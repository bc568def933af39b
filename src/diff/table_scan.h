// Hashes the rows of a plain table, or a selection from one, where they lie, with parallel workers if the settings
// allow them.
//
// A worker sends 32 bytes for each row: the digest and the row's place. The leader fetches the few that matter again,
// under the same snapshot.
#pragma once

#include "diff/digest_table.h"
#include "diff/selection.h"
#include "diff/time_check.h"

namespace scd2::diff {

class TableScan : pg::Pinned {
public:
    using Take = std::function<void(const Entry*, size_t)>;

    // Whether reading the table directly gives what SELECT would, and is allowed.
    static bool can_read(const pg::Table& table);

    // Whether workers would be asked to scan its table.
    static bool can_share(const Selection& selection);

    // The source is such a table, or else has such a selection. `positions` are the columns of it to hash.
    TableScan(const definition::Source& source, const std::optional<Selection>& selection,
              const std::vector<size_t>& positions);
    ~TableScan();

    // A row whose time, at this position, fails the check gets a digest that no version has.
    void check_time(size_t position, TimeCheck check);

    // Sets the workers off, so that they hash while the leader does something else that only reads.
    void start_workers(size_t queue_bytes);

    void run(const Take& take);

    // The row that an entry stands for, with the source's columns. Valid until the next call.
    TupleTableSlot* fetch(uint64_t row);

    // The same for each row of a table in turn, and then null.
    TupleTableSlot* next_row();

private:
    AttrNumber number_at(size_t position) const;
    TupleTableSlot* show_stored();
    bool drain(const Take& take);

    pg::Table table_;
    pg::OpenRelation relation_;
    const List* expressions_; // of a selection
    std::optional<Selector> selector_;
    std::vector<AttrNumber> numbers_;
    AttrNumber time_number_ = 0;
    TimeCheck time_check_;
    ParallelContext* parallel_ = nullptr;
    ParallelTableScanDesc shared_scan_ = nullptr;
    std::vector<shm_mq_handle*> queues_;
    TableScanDesc serial_scan_ = nullptr;
    TupleTableSlot* stored_ = nullptr;
    TupleTableSlot* fetched_ = nullptr;
};

// What a parallel worker does.
void hash_for_leader(dsm_segment* segment, shm_toc* contents);

} // namespace scd2::diff
