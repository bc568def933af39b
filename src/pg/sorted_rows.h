// Rows that come back in the order of some of their columns, NULLs last.
#pragma once

#include "pg/rows.h"

namespace scd2::pg {

// The server's sort packs and unpacks each row, which costs more than to sort a few by numbers. So those stay as cells,
// until they are too many.
class SortedRows : Pinned {
public:
    SortedRows(const Types& types, const std::vector<size_t>& order, int kilobytes);
    ~SortedRows();

    void add(const Cell* cells);

    // The next row, valid until the next call, or null. No row may be added after the first call.
    const Cell* next();

    // A copy of the row that next() returned, in the current memory context.
    void keep_current(Cell* cells);

    int64_t size() const { return size_; }
    bool spilled();

private:
    struct Held {
        Cell first; // of those that it is sorted by, so that most comparisons need not fetch the row
        const Cell* row;
    };

    static int compare(const void* a, const void* b, void* self);

    void hold(const Cell* cells);
    void begin_packing();
    void pack(const Cell* cells);
    void sort_by_integers();
    void sort();

    Arena arena_;
    Types types_;
    std::vector<size_t> order_;
    int kilobytes_;
    MemoryContext held_memory_ = nullptr;
    std::vector<Held> held_;
    Cell* room_ = nullptr; // for the next of those
    SortSupport comparers_ = nullptr;
    size_t read_ = 0;

    TupleTableSlot* in_ = nullptr;
    TupleTableSlot* out_ = nullptr;
    Tuplesortstate* sort_ = nullptr;
    std::vector<Cell> cells_;

    const Cell* current_ = nullptr;
    int64_t size_ = 0;
    bool sorted_ = false;
};

} // namespace scd2::pg
