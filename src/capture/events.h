// The keys that this transaction has changed, until they are written.
//
// Triggers do not fire in the order of the changes, so an event only names a key. What counts is the row that is live
// when the events are written.
#pragma once

#include "capture/tap.h"
#include "pg/rows.h"

namespace scd2::capture {

// An event is a row: the key's parts, and then these.
struct EventShape {
    size_t key_width;

    size_t table() const { return key_width; }
    size_t balance() const { return key_width + 1; } // 1 if a row with the key came, -1 if one went, or 0
    size_t author() const { return key_width + 2; }
    size_t ordinal() const { return key_width + 3; }
    size_t place() const { return key_width + 4; } // where a row with the key was put, or NULL
    size_t width() const { return key_width + others; }

    static constexpr size_t others = 5;
    static pg::Types types(const value::Key& key);
    static Cell place_cell(ItemPointerData place)
    {
        return cell(Int64GetDatum(int64{ItemPointerGetBlockNumber(&place)} << 16 | ItemPointerGetOffsetNumber(&place)));
    }
    static ItemPointerData place_of(Cell stored)
    {
        ItemPointerData place;
        ItemPointerSet(&place, static_cast<BlockNumber>(stored.value >> 16), static_cast<OffsetNumber>(stored.value));
        return place;
    }
};

// Some events of one capture. The first few stay as they are, and the rest can spill.
class Events : pg::Pinned {
public:
    static constexpr size_t few = 32;

    Events(std::shared_ptr<Tap> first_tap, int64_t first_ordinal);

    void add(const Cell* event);
    bool has_few() const { return !rest_; }
    // Whether the keys are known never to fall, as those of an UPDATE of many rows often do not.
    bool in_key_order() const { return in_key_order_; }

    void rewind();
    // Null at the end. An event is valid until the next call, or if there are few for as long as this object.
    const Cell* next();

    const std::shared_ptr<Tap> tap;
    const EventShape shape;
    const int64_t start; // the ordinal of its first event
    const pg::Types& types;
    bool sealed = false;
    SubTransactionId written_in = InvalidSubTransactionId;

private:
    const pg::Arena& memory();

    std::optional<pg::Arena> memory_; // once a value needs it
    std::vector<Cell> first_;
    std::optional<pg::Rows> rest_;
    size_t read_ = 0; // cells of first_
    bool damaged_ = false;
    bool in_key_order_ = false;
    std::vector<Cell> last_key_; // if so, and it is not in first_
};

// Those of all captures. It follows savepoints: what is rolled back to one is void, or unwritten again.
class EventLog : pg::Pinned {
public:
    // Sets the event's ordinal.
    void add(const std::shared_ptr<Tap>& tap, Cell* event);

    // In the order in which they are to be locked.
    std::vector<Oid> unwritten_targets() const;
    // Counts them as written. They are valid until forget_written().
    std::vector<Events*> take(Oid target);
    // After they are written. Frees what no rollback can bring back.
    void forget_written();

    bool is_void(int64_t ordinal) const;
    // Whether some events have been written already.
    bool was_flushed() const { return flushed_; }
    // After a TRUNCATE, a place can lie outside its table.
    void note_truncate() { truncated_ = true; }
    bool has_truncated() const { return truncated_; }

    // None of these allocates or raises.
    void clear();
    void commit(SubTransactionId ended, SubTransactionId parent);
    void roll_back(SubTransactionId ended);

private:
    struct Level {
        SubTransactionId subtransaction;
        int64_t start;
    };

    int64_t next_ = 0;
    std::vector<Level> levels_;                      // the open subtransactions that have events
    std::vector<std::pair<int64_t, int64_t>> voids_; // half-open ranges of ordinals, in order
    std::vector<std::unique_ptr<Events>> parts_;
    bool flushed_ = false;
    bool truncated_ = false;
};

} // namespace scd2::capture
