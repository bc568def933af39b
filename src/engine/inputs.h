// What every producer hands the engine: rows in which those of a key follow each other.
#pragma once

#include "definition/shape.h"
#include "pg/sorted_rows.h"

namespace scd2::engine {

enum class RowKind : char {
    Delivered,
    Deleted,
    Missing,    // a live table no longer has the key
    Inferred,   // the key exists from this time on, with unknown values
    Unmatched,  // only names a key, whose version no row was found to equal
    Uncompared, // only names a key, which has a version that the delivery may end
    Rejected,   // only its key is sound, and its time if it has one
    Truncate,   // has no key but its scope; it goes to Landmarks, and is never among the inputs
};

// An input row: the shape's fields, the order_by values, and then these.
struct InputShape {
    explicit InputShape(const definition::Shape& shape, const pg::Types& order_types = {});

    size_t until() const { return columns.size() - 7; }    // the instant at which a period ends, or NULL
    size_t author() const { return columns.size() - 6; }   // text, or NULL
    size_t unstated() const { return columns.size() - 5; } // a bytea with a bit for each field, or NULL for none
    size_t instant() const { return columns.size() - 4; }  // NULL for a row with no time of its own, like remainder
    size_t remainder() const { return columns.size() - 3; }
    size_t kind() const { return columns.size() - 2; }
    size_t ordinal() const { return columns.size() - 1; } // rises in source order

    static bool is_unstated(const char* bits, size_t field) { return (bits[field / 8] >> field % 8 & 1) != 0; }

    RowKind kind_of(const Cell* row) const { return static_cast<RowKind>(DatumGetChar(row[kind()].value)); }
    void set_kind(Cell* row, RowKind value) const { row[kind()] = cell(CharGetDatum(static_cast<char>(value))); }
    void set_time(Cell* row, timeline::Time time) const
    {
        row[instant()] = cell(Int64GetDatum(time.instant));
        row[remainder()] = cell(Int64GetDatum(time.remainder));
    }

    std::optional<timeline::Time> time_of(const Cell* row) const
    {
        if (row[instant()].isnull)
            return std::nullopt;
        return timeline::Time{DatumGetInt64(row[instant()].value), DatumGetInt64(row[remainder()].value)};
    }

    pg::Columns columns;
    value::Key order;
};

class Landmarks;

// Takes rows in any order, and sorts them by key.
class Inputs : pg::Pinned {
public:
    Inputs(const definition::Shape& shape, const InputShape& input_shape);
    virtual ~Inputs() = default;

    const InputShape& shape() const { return input_shape_; }
    void add(const Cell* row) { sorted().add(row); }
    // The next row, valid until the next call, or null. No row may be added after the first call.
    virtual const Cell* next() { return sorted_ ? sorted_->next() : nullptr; }
    // A copy of the row that next() returned, in the current memory context.
    virtual void keep_current(Cell* cells) { sorted().keep_current(cells); }
    virtual int64_t size() const { return sorted_ ? sorted_->size() : 0; }
    // If so, no key has two rows.
    virtual bool in_source_order() const { return false; }
    // Whether the ordinals say anything that the order of the keys does not.
    virtual bool has_own_order() const { return !in_source_order(); }
    bool spilled() { return sorted_ && sorted_->spilled(); }

    timeline::Omissions omissions;
    const Landmarks* landmarks = nullptr;

protected:
    // For a producer that has its own way to give the rows, and adds none.
    explicit Inputs(const InputShape& input_shape) : input_shape_(input_shape) {}

private:
    pg::SortedRows& sorted() { return sorted_.value(); }

    const InputShape& input_shape_;
    std::optional<pg::SortedRows> sorted_;
};

} // namespace scd2::engine
