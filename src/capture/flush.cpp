#include "capture/flush.h"

#include "capture/queueing.h"
#include "capture/recorder.h"
#include "capture/source_table.h"

namespace scd2::capture {

namespace {

// Null until the transaction's first event.
EventLog* open_log = nullptr;
bool flushing = false;

// A subscriber's clock could be ahead of the changes that are still to come. For the initial copy, the origin has no
// time, or that of its worker's last commit before the copy.
TimestampTz instant_for(const Tap& tap, TimestampTz now)
{
    if (!tap.options.replicated || !IsLogicalWorker())
        return now;
    const TimestampTz published = replorigin_session_origin_timestamp;
    return published != 0 ? published : GetCurrentTransactionStartTimestamp();
}

// Either table may have been dropped since the events.
bool is_still_captured(const Tap& tap)
{
    if (!table_exists(tap.capture.target))
        return false;
    if (tap.is_valid())
        return true;
    const std::optional<store::Capture> now = store::find_capture(tap.capture.token);
    return now && OidIsValid(now->source);
}

store::Counts write_events(const std::vector<Oid>& targets, std::optional<TimestampTz>& now,
                           const std::optional<pg::ResultSet>& changes)
{
    if (flushing)
        pg::refuse(ERRCODE_OBJECT_IN_USE, "captured changes are being written by this session", "",
                   "A trigger on a history table must not call scd2 on a captured one.");
    const pg::Override busy(flushing, true);
    // The transaction may have been made read-only after its writes.
    const pg::Override writable(XactReadOnly, false);
    const pg::ReadLatest latest;
    const pg::Scratch scratch;

    std::vector<std::vector<Events*>> taken;
    for (const Oid target : targets)
        if (taken.emplace_back(open_log->take(target)).at(0)->tap->options.capture == definition::Timing::Commit)
            pg::call([&] { LockRelationOid(target, RowExclusiveLock); });
    // After the wait for runs, so that it is close to the commit.
    if (!now)
        now = GetCurrentTimestamp();

    store::Counts counts;
    for (const std::vector<Events*>& parts : taken) {
        const pg::FreshSnapshot snapshot;
        const Tap& tap = *parts[0]->tap;
        if (!is_still_captured(tap))
            continue;
        LiveRows rows(*open_log, parts);
        if (tap.options.capture == definition::Timing::Commit)
            counts = record(rows, instant_for(tap, *now), changes);
        else
            enqueue(rows, instant_for(tap, *now));
    }
    open_log->forget_written();
    return counts;
}

// Deferred triggers have all fired by now. Writing a history can change another captured table.
void flush_all()
{
    constexpr int most_rounds = 100;
    std::optional<TimestampTz> now;
    int round = 0;
    for (std::vector<Oid> targets; !(targets = open_log->unwritten_targets()).empty();) {
        if (++round > most_rounds)
            pg::refuse(ERRCODE_PROGRAM_LIMIT_EXCEEDED, "capture into " + pg::table_label(targets[0]) + " does not end",
                       "Each write of a history changes a captured table again.",
                       "Stop the history's triggers from writing its source.");
        write_events(targets, now, std::nullopt);
    }
    // Those that were all rolled back can still hold a file.
    open_log->forget_written();
}

// Raises.
void on_transaction_event(XactEvent event, void* /*unused*/)
{
    if (open_log == nullptr)
        return;
    if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE) {
        pg::entry([] { flush_all(); });
    } else {
        const pg::Abandoning abandoning;
        std::exchange(open_log, nullptr)->clear();
    }
}

void on_subtransaction_event(SubXactEvent event, SubTransactionId ended, SubTransactionId parent, void* /*unused*/)
{
    if (open_log != nullptr && event == SUBXACT_EVENT_COMMIT_SUB)
        open_log->commit(ended, parent);
    else if (open_log != nullptr && event == SUBXACT_EVENT_ABORT_SUB)
        open_log->roll_back(ended);
}

} // namespace

EventLog& event_log()
{
    static bool listening = false;
    if (!std::exchange(listening, true))
        pg::call([] {
            RegisterXactCallback(on_transaction_event, nullptr);
            RegisterSubXactCallback(on_subtransaction_event, nullptr);
        });
    // Never destroyed, since the server has shut down by then.
    static auto* const log = new EventLog;
    return *(open_log = log);
}

bool has_unwritten_events(Oid target)
{
    const std::vector<Oid> targets = open_log != nullptr ? open_log->unwritten_targets() : std::vector<Oid>();
    return std::binary_search(targets.begin(), targets.end(), target);
}

store::Counts flush(Oid target, const std::optional<pg::ResultSet>& changes)
{
    std::optional<TimestampTz> now;
    return has_unwritten_events(target) ? write_events({target}, now, changes) : store::Counts{};
}

} // namespace scd2::capture
