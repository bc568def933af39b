// The rows of some keys, and the meaning of the ids by which the timeline knows their values.
#pragma once

#include "definition/shape.h"

namespace scd2::engine {

// Stays valid as the store grows, which a pointer does not.
enum class RowId : int32_t {};

class RowStore : public timeline::Judge, pg::Pinned {
public:
    // `order` finds the order_by values in a row that serves as a rank.
    RowStore(const definition::Shape& shape, value::Key order) : shape_(shape), order_(std::move(order)) {}

    // Where the values of its rows are to be allocated.
    const pg::Arena& arena() const { return arena_; }
    size_t bytes() const { return arena_.bytes() + cells_.size() * sizeof(Cell); }
    void clear();

    void reserve(size_t more_cells) { cells_.reserve(cells_.size() + more_cells); }
    // All NULL.
    RowId add(size_t width);
    RowId add(const Cell* row, size_t width);
    // Valid until the next add() or reserve().
    Cell* operator[](RowId row) { return &cells_[static_cast<size_t>(row)]; }
    const Cell* operator[](RowId row) const { return &cells_[static_cast<size_t>(row)]; }

    void values_of(RowId row, timeline::Values& values) const;
    timeline::Value value_at(RowId row, size_t position) const
    {
        const int32_t id = static_cast<int32_t>(row) + static_cast<int32_t>(position);
        return {cells_[id].isnull ? timeline::Value::null_id : id};
    }
    // `rows` are the stored versions of a key, oldest first.
    void versions_of(const std::vector<RowId>& rows, std::vector<timeline::Version>& versions) const;
    Cell value(timeline::Value value) const { return value.id < 0 ? null_cell : cells_[value.id]; }
    static timeline::Rank rank_of(RowId row) { return static_cast<timeline::Rank>(row); }
    const Cell* ranked(timeline::Rank rank) const { return &cells_[rank]; }
    const value::Key& order() const { return order_; }

    bool equal(size_t column, int32_t a, int32_t b) const override;
    int compare(timeline::Rank a, timeline::Rank b) const override { return order_.compare(ranked(a), ranked(b)); }

private:
    const definition::Shape& shape_;
    value::Key order_;
    pg::Arena arena_;
    std::vector<Cell> cells_; // row after row; the id of a value is its place here
};

} // namespace scd2::engine
