// What each behaviour does to a column's value.
#pragma once

#include "timeline/model.h"

namespace scd2::timeline {

// Which overwritten columns an input may write in place. That depends on what is known after it.
enum class Reach : uint8_t { None, Version, Key };

class Columns {
public:
    Columns(const Rules& rules, const Judge& judge);

    bool same(size_t column, Value a, Value b) const;
    bool all_same(const Values& a, const Values& b) const;

    // Whether an input states a column or leaves it as it was. Any other is simply stored with its row.
    bool is_statable(size_t column) const;
    bool is_compared(size_t column) const;
    size_t size() const { return rules_.size(); }

    bool tracked_differ(const Values& stored, const Values& input) const;
    bool overwritten_differ(const Values& stored, const Values& input, Reach reach) const;

    // Writes the overwritten columns of `input` to a version.
    void overwrite(Values& stored, const Values& input, Reach reach) const;

    // Gives a version the values that it has never been delivered. Returns whether any changed.
    bool fill(Values& stored, const Values& input) const;

    // The values of a version that follows `before`. With no `before`, `any` is another version of the key, or null.
    Values succeed(const Values* before, const Values* any, const Values& input) const;

    // Replaces the values of a version with those of a second input at its start.
    void correct(Values& stored, const Values& input) const;

    // Makes a version stand also for the one after it, which agrees in the tracked columns.
    void absorb(Values& stored, const Values& next) const;
    // Replaces the values of a placeholder with those of the key's first real row.
    void realise(Values& stored, const Values& input) const;

    // Makes a version that flags a delete hold the last values of the key.
    void echo(Values& flagged, const Values& last) const;

    // The same, in the tracked columns alone of which every version shows the newest value. Returns whether any
    // changed.
    bool echo_current(Values& dead, const Values& last) const;

    // The same, in every column that other versions take a value from.
    void echo_shared(Values& dead, const Values& last) const;

    // Gives a version that flags a delete the payload of the input that stated it.
    void take_payload(Values& flagged, const Values& input) const;

    // Sets the previous_ values of tracked columns from the version before, which may be null.
    void derive_previous(Values& stored, const Values* before, const Values& oldest) const;

    // Sets the columns that every version shares with the newest.
    void derive_shared(Values& stored, const Values& newest) const;

private:
    bool differs(size_t column, Value stored, Value input) const;
    bool within(size_t column, Reach reach) const;
    void note_previous(Values& stored, const Values& input, Reach reach) const;

    const std::vector<ColumnRule>& rules_;
    const Judge& judge_;
    bool derives_;                      // some column takes its value from another version or column
    mutable size_t last_differing_ = 0; // of the tracked columns: key after key tends to differ in the same
};

} // namespace scd2::timeline
