// Reads the usual spellings of numbers, times and the like, at a fraction of the cost of their input functions.
#pragma once

#include "pg/type.h"

namespace scd2::value {

// It gives the value that cast_expression() would, or declines. So it declines all that the cast would round, cut or
// refuse, and all that DateStyle could change. Workers get a copy of its bytes.
class TextCast {
public:
    // None unless `from` is text, and `to` has a usual spelling.
    static std::optional<TextCast> of(const pg::Type& from, const pg::Type& to);

    const pg::Type& type() const { return type_; }

    // The value can be in the current memory context. Raises, but never because of the text.
    std::optional<Datum> read(Datum text) const;

private:
    explicit TextCast(const pg::Type& type) : type_(type) {}

    pg::Type type_;
};

} // namespace scd2::value
