// Rows that wait in memory, or in temporary files once that is used up.
#pragma once

#include "pg/scope.h"
#include "pg/type.h"

namespace scd2::pg {

// For those who fetch a row into the processor's cache ahead of its use.
constexpr size_t cells_in_line = 64 / sizeof(Cell);

// A part of work_mem, in kilobytes. A run fills several stores at once.
inline int work_mem_share(int parts)
{
    return std::max(64, work_mem / parts);
}

// Raises.
void store_cells(TupleTableSlot* slot, const Cell* cells);

// Points `cells` into the slot. Raises.
void load_cells(TupleTableSlot* slot, Cell* cells);

// Copies what the cells point to into the current memory context, with one allocation, and points them at the copies.
void keep_values(const Types& types, Cell* cells);

// A queue of rows, which a Statement can read as a table.
class Rows : Pinned {
public:
    explicit Rows(const Types& types, int kilobytes = work_mem_share(8));
    ~Rows();

    void add(const Cell* cells);

    // The next row, valid until the next call, or null.
    const Cell* next();
    void rewind();

    int64_t size() const { return size_; }
    TupleDesc description() const { return in_->tts_tupleDescriptor; }
    Tuplestorestate* store() const { return store_; }

private:
    Arena arena_;
    TupleTableSlot* in_ = nullptr;
    TupleTableSlot* out_ = nullptr;
    Tuplestorestate* store_ = nullptr;
    std::vector<Cell> cells_;
    int64_t size_ = 0;
};

// Where a set-returning function puts its rows.
struct ResultSet {
    Tuplestorestate* store = nullptr;
    TupleDesc description = nullptr;

    void add(const std::vector<Cell>& row) const;
};

// Copies the row of a slot into the current memory context with one allocation, and points `cells` into the copy.
// Raises.
void keep_cells(TupleTableSlot* slot, TupleTableSlot* spare, Cell* cells);

} // namespace scd2::pg
