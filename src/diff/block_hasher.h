// One process's share of hashing the rows of a table where they lie.
#pragma once

#include "diff/digest_table.h"
#include "diff/selection.h"
#include "diff/time_check.h"
#include "value/text_cast.h"

namespace scd2::diff {

// Workers get a copy of its bytes.
struct HashedColumn {
    size_t position; // in the row that is hashed
    std::optional<value::TextCast> cast;
};
static_assert(std::is_trivially_copyable_v<HashedColumn>);

// A row gets a digest that no version has if its time fails the check, or if a cast declines one of its values.
struct Hashing {
    std::vector<HashedColumn> columns;
    size_t time_position = 0;
    TimeCheck time_check;
    const List* selection = nullptr; // its expressions. With them, its columns are hashed and not the table's.
};

class BlockHasher : pg::Pinned {
public:
    // It scans the whole table unless `shared` is given.
    BlockHasher(Relation relation, const Hashing& hashing, ParallelTableScanDesc shared);
    ~BlockHasher();

    // Hashes the next rows into entries(), and returns how many. A scan that has ended would start again.
    size_t next();
    const Entry* entries() const { return entries_.data(); }

    // Whether the casts take nearly all of a sample of the rows. There must be a cast.
    bool casts_most_rows();

private:
    TupleTableSlot* selected_row() const;
    bool cast_values(const TupleTableSlot* row);
    Entry entry_of(TupleTableSlot* row);

    const Hashing& hashing_;
    Relation relation_;
    ParallelTableScanDesc shared_;
    pg::Arena memory_;
    std::optional<Selector> selector_;
    value::Digester digester_;
    int width_;                     // of the part of a row that is read
    std::vector<Cell> cast_values_; // the hashed values, if any is cast
    TupleTableSlot* slot_ = nullptr;
    TableScanDesc scan_ = nullptr;
    std::array<Entry, 512> entries_{};
    bool ended_ = false;
};

// A page is filled from its end, so the rows that come next lie just below, where the hardware does not look.
inline void prefetch_rows_after(const TupleTableSlot* stored)
{
    constexpr uintptr_t line = 64;
    const HeapTupleData* row = reinterpret_cast<const HeapTupleTableSlot*>(stored)->tuple;
    const uintptr_t ahead = reinterpret_cast<uintptr_t>(row->t_data) - 8 * line;
    for (uintptr_t i = 0; i < 3; i++)
        __builtin_prefetch(reinterpret_cast<const void*>(ahead + i * line));
}

} // namespace scd2::diff
