// Hashes the rows of a plain table, or a selection from one, where they lie, with parallel workers if the settings
// allow them.
//
// A worker sends 32 bytes for each row: the digest and the row's place. The leader fetches the few that matter again,
// under the same snapshot.
#pragma once

#include "diff/block_hasher.h"

namespace scd2::diff {

class TableScan : pg::Pinned {
public:
    using Take = std::function<void(const Entry*, size_t)>;

    // Null unless the source is a plain table that the caller may read whole. `columns` are the source's to hash.
    static std::unique_ptr<TableScan> of_table(const definition::Source& source, std::vector<HashedColumn> columns);
    // Null unless the source is a selection from a table that workers would be asked to scan.
    static std::unique_ptr<TableScan> of_selection(const definition::Source& source, std::vector<HashedColumn> columns);
    ~TableScan();

    // For these two, see Hashing and BlockHasher.
    void check_time(size_t position, TimeCheck check);
    bool casts_most_rows() const;

    // Sets the workers off, so that they hash while the leader does something else that only reads.
    void start_workers(size_t queue_bytes);

    void run(const Take& take);

    // The row that an entry stands for, with the source's columns. Valid until the next call.
    TupleTableSlot* fetch(uint64_t row);

    // The same for each row of a table in turn, and then null.
    TupleTableSlot* next_row();

private:
    TableScan(pg::Table table, const List* selection, std::vector<HashedColumn> columns);

    size_t place_of(size_t position) const;
    TupleTableSlot* show_stored();
    bool drain(const Take& take);

    pg::Table table_;
    pg::OpenRelation relation_;
    Hashing hashing_;
    std::optional<Selector> selector_;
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
