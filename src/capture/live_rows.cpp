#include "capture/live_rows.h"

#include "capture/source_table.h"

namespace scd2::capture {

namespace {

bool is_ours(TupleTableSlot* row)
{
    return pg::call([&] {
        bool null = false;
        return TransactionIdIsCurrentTransactionId(
            DatumGetTransactionId(slot_getsysattr(row, MinTransactionIdAttributeNumber, &null)));
    });
}

} // namespace

LiveRows::LiveRows(const EventLog& log, const std::vector<Events*>& parts)
    : log_(log), tap_(parts.at(0)->tap), shape_(parts[0]->shape), types_(parts[0]->types),
      first_take_(!log.was_flushed()), places_hold_(!log.has_truncated()), event_(shape_.width()),
      values_(tap_->columns.size())
{
    for (Events* events : parts)
        events->rewind();
    if (parts.size() > 1 || !parts[0]->has_few())
        key_memory_.emplace();

    if (parts.size() == 1 && parts[0]->in_key_order()) {
        ordered_ = parts[0];
    } else if (key_memory_) {
        std::vector<size_t> order = tap_->key.positions();
        order.push_back(shape_.ordinal());
        many_.emplace(types_, order, pg::work_mem_share(2));
        for (Events* events : parts)
            while (const Cell* event = next_of(*events))
                many_->add(event);
    } else {
        while (const Cell* event = next_of(*parts[0]))
            few_.push_back(event);
        if (few_.size() > 1)
            std::stable_sort(few_.begin(), few_.end(),
                             [&](const Cell* a, const Cell* b) { return tap_->key.compare(a, b) < 0; });
    }
    waiting_ = next_event();
}

const Cell* LiveRows::next_of(Events& events) const
{
    const Cell* event = events.next();
    while (event != nullptr && log_.is_void(DatumGetInt64(event[shape_.ordinal()].value)))
        event = events.next();
    return event;
}

const Cell* LiveRows::next_event()
{
    if (ordered_ != nullptr)
        return next_of(*ordered_);
    return many_ ? many_->next() : read_ < few_.size() ? few_[read_++] : nullptr;
}

// Returns the balance of its events.
int64_t LiveRows::gather_key()
{
    int64_t balance = 0;
    do {
        std::copy_n(waiting_, event_.size(), event_.begin());
        if (key_memory_) {
            key_memory_->reset();
            const pg::Within within(*key_memory_);
            pg::keep_values(types_, event_.data());
        }
        balance += DatumGetInt64(event_[shape_.balance()].value);
        waiting_ = next_event();
    } while (waiting_ != nullptr && tap_->key.equal(event_.data(), waiting_));
    return balance;
}

// A partition that has been detached or dropped since has no tap.
TupleTableSlot* LiveRows::find_row()
{
    if (const Oid table = DatumGetObjectId(event_[shape_.table()].value); table != table_) {
        const pg::Within within(context_);
        search_.reset();
        table_ = table;
        table_tap_ = tap_->stands_for(table) ? tap_ : Tap::find(table, tap_->capture.token);
        table_has_drifted_ = !table_tap_ && is_within(table, tap_->capture.source);
        if (table_tap_)
            search_.emplace(table_tap_->index.value());
    }
    if (!search_)
        return nullptr;
    // A rewrite of the table would have given it another tap.
    if (const Cell place = event_[shape_.place()]; !place.isnull && places_hold_ && table_tap_ == tap_)
        if (TupleTableSlot* row = search_->at(EventShape::place_of(place)))
            return row;
    search_->seek(event_.data(), table_tap_->index_order);
    return search_->next();
}

const Change* LiveRows::next()
{
    while (waiting_ != nullptr) {
        const bool is_even = gather_key() == 0 && first_take_;
        TupleTableSlot* row = find_row();
        // A row came and went. Under a deferrable index, it can have done so beside another transaction's.
        if (table_has_drifted_ || (is_even && (row == nullptr || (table_tap_->key_is_deferrable && !is_ours(row)))))
            continue;
        if (row == nullptr) {
            std::fill(std::copy_n(event_.begin(), shape_.key_width, values_.begin()), values_.end(), null_cell);
        } else {
            pg::call([&] { slot_getallattrs(row); });
            for (size_t i = 0; i < values_.size(); i++) {
                const int at = table_tap_->columns[i].number - 1;
                values_[i] = {row->tts_values[at], row->tts_isnull[at]};
            }
        }
        change_ = {values_.data(), row == nullptr, event_[shape_.author()]};
        return &change_;
    }
    return nullptr;
}

} // namespace scd2::capture
