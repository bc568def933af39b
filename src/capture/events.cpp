#include "capture/events.h"

namespace scd2::capture {

pg::Types EventShape::types(const value::Key& key)
{
    pg::Types types = pg::types_of(key.columns());
    for (const Oid type : {OIDOID, INT8OID, TEXTOID, INT8OID, INT8OID})
        types.push_back(pg::Type::of(type));
    return types;
}

Events::Events(std::shared_ptr<Tap> first_tap, int64_t first_ordinal)
    : tap(std::move(first_tap)), shape{tap->capture.key_width}, start(first_ordinal), types(tap->event_types),
      // Other values would have to be copied.
      in_key_order_(std::all_of(types.begin(), types.end() - EventShape::others,
                                [](const pg::Type& type) { return type.by_value; }))
{
}

const pg::Arena& Events::memory()
{
    if (memory_)
        return *memory_;
    const pg::Home home(TopTransactionContext);
    return memory_.emplace();
}

void Events::add(const Cell* event)
{
    // A file that could not be written may have lost earlier events too.
    const bool was_damaged = std::exchange(damaged_, true);
    if (in_key_order_ && !first_.empty())
        in_key_order_ = tap->key.compare(rest_ ? last_key_.data() : &first_[first_.size() - shape.width()], event) <= 0;
    if (first_.size() < few * shape.width()) {
        first_.insert(first_.end(), event, event + shape.width());
        Cell* kept = &first_[first_.size() - shape.width()];
        for (size_t i = 0; i < shape.width(); i++)
            if (!types[i].by_value && !kept[i].isnull) {
                const pg::Within within(memory());
                kept[i] = types[i].copy(kept[i]);
            }
    } else {
        last_key_.assign(event, event + shape.key_width);
        if (!rest_) {
            const pg::Home home(memory().get());
            const pg::Override owner(CurrentResourceOwner, TopTransactionResourceOwner);
            rest_.emplace(types);
        }
        rest_->add(event);
    }
    damaged_ = was_damaged;
}

void Events::rewind()
{
    if (damaged_)
        pg::refuse(ERRCODE_IO_ERROR, "capture has lost changes of this transaction",
                   "An earlier statement failed while they were being stored.", "Retry the transaction.");
    read_ = 0;
    if (rest_)
        rest_->rewind();
}

const Cell* Events::next()
{
    if (read_ < first_.size())
        return &first_[std::exchange(read_, read_ + shape.width())];
    return rest_ ? rest_->next() : nullptr;
}

void EventLog::add(const std::shared_ptr<Tap>& tap, Cell* event)
{
    if (const SubTransactionId now = GetCurrentSubTransactionId();
        now != TopSubTransactionId && (levels_.empty() || levels_.back().subtransaction != now)) {
        if (const size_t needed = voids_.size() + levels_.size() + 1; voids_.capacity() < needed)
            voids_.reserve(2 * needed);
        levels_.push_back({now, next_});
    }
    auto part = std::find_if(parts_.rbegin(), parts_.rend(), [&](const auto& events) {
        return !events->sealed && events->tap->capture.target == tap->capture.target;
    });
    if (part == parts_.rend()) {
        parts_.push_back(std::make_unique<Events>(tap, next_));
        part = parts_.rbegin();
    }
    event[(*part)->shape.ordinal()] = cell(Int64GetDatum(next_++));
    (*part)->add(event);
}

std::vector<Oid> EventLog::unwritten_targets() const
{
    std::vector<Oid> targets;
    for (const auto& events : parts_)
        if (events->written_in == InvalidSubTransactionId)
            targets.push_back(events->tap->capture.target);
    std::sort(targets.begin(), targets.end());
    targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
    return targets;
}

std::vector<Events*> EventLog::take(Oid target)
{
    std::vector<Events*> taken;
    for (const auto& events : parts_)
        if (events->written_in == InvalidSubTransactionId && events->tap->capture.target == target) {
            events->sealed = true;
            events->written_in = GetCurrentSubTransactionId();
            taken.push_back(events.get());
        }

    return taken;
}

void EventLog::forget_written()
{
    flushed_ = true;
    parts_.erase(std::remove_if(parts_.begin(), parts_.end(),
                                [](const auto& events) { return events->written_in == TopSubTransactionId; }),
                 parts_.end());
}

bool EventLog::is_void(int64_t ordinal) const
{
    const auto range =
        std::partition_point(voids_.begin(), voids_.end(), [&](const auto& other) { return other.second <= ordinal; });
    return range != voids_.end() && range->first <= ordinal;
}

void EventLog::clear()
{
    next_ = 0;
    levels_ = decltype(levels_)();
    voids_ = decltype(voids_)();
    parts_.clear();
    flushed_ = truncated_ = false;
}

void EventLog::commit(SubTransactionId ended, SubTransactionId parent)
{
    for (const auto& events : parts_)
        if (events->written_in == ended)
            events->written_in = parent;
    if (levels_.empty() || levels_.back().subtransaction != ended)
        return;
    levels_.back().subtransaction = parent;
    if (parent == TopSubTransactionId || (levels_.size() > 1 && levels_[levels_.size() - 2].subtransaction == parent))
        levels_.pop_back();
}

void EventLog::roll_back(SubTransactionId ended)
{
    for (const auto& events : parts_)
        if (events->written_in == ended)
            events->written_in = InvalidSubTransactionId;
    if (levels_.empty() || levels_.back().subtransaction != ended)
        return;
    const int64_t start = levels_.back().start;
    levels_.pop_back();
    // The locks that held their tables' columns still have gone too.
    for (const auto& events : parts_)
        if (events->start >= start) {
            events->sealed = true;
            events->written_in = TopSubTransactionId;
        }
    int64_t from = start;
    for (; !voids_.empty() && voids_.back().second >= from; voids_.pop_back())
        from = std::min(from, voids_.back().first);
    voids_.emplace_back(from, next_);
}

} // namespace scd2::capture
