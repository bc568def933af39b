// The last state of each key that some events name.
#pragma once

#include "capture/events.h"
#include "pg/sorted_rows.h"

namespace scd2::capture {

struct Change {
    const Cell* values; // of the captured columns; only those of the key if it is gone
    bool gone;
    Cell author;
};

// It reads the source under the active snapshot. This transaction holds each key's row, so no other can change it.
class LiveRows : pg::Pinned {
public:
    LiveRows(const EventLog& log, const std::vector<Events*>& parts);

    const Tap& tap() const { return *tap_; }
    bool are_few() const { return !key_memory_; }
    // Valid until the next call. Null at the end.
    const Change* next();

private:
    const Cell* next_of(Events& events) const;
    const Cell* next_event();
    int64_t gather_key();
    TupleTableSlot* find_row();

    const EventLog& log_;
    std::shared_ptr<Tap> tap_;
    EventShape shape_;
    const pg::Types& types_;
    bool first_take_;
    bool places_hold_;

    // The events come from one of these three.
    Events* ordered_ = nullptr;
    std::vector<const Cell*> few_;
    size_t read_ = 0;
    std::optional<pg::SortedRows> many_;
    std::optional<pg::Arena> key_memory_; // unless they stay where they are
    const Cell* waiting_ = nullptr;
    std::vector<Cell> event_; // the key's last

    // A key decides its partition, so keys that follow each other often share one.
    Oid table_ = InvalidOid;
    std::shared_ptr<Tap> table_tap_;
    bool table_has_drifted_ = false; // so its keys wait for a full comparison
    std::optional<pg::IndexProbe::Open> search_;
    MemoryContext context_ = CurrentMemoryContext;

    std::vector<Cell> values_;
    Change change_{};
};

} // namespace scd2::capture
