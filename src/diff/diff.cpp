#include "diff/diff.h"

#include "diff/seen_keys.h"
#include "diff/sieve.h"
#include "diff/sql_join.h"
#include "diff/strategy.h"

namespace scd2::diff {

namespace {

// The keys that have a candidate. A false positive only sends a key's rows the long way.
class KeyFilter {
public:
    explicit KeyFilter(double expected_keys)
        : filter_(pg::call(
              [&] { return bloom_create(std::max(least_keys, static_cast<int64>(expected_keys)), most_kilobytes, 0); }))
    {
    }

    void add(int64_t hash) { bloom_add_element(filter_, reinterpret_cast<unsigned char*>(&hash), sizeof hash); }
    bool may_hold(int64_t hash) const
    {
        return !bloom_lacks_element(filter_, reinterpret_cast<unsigned char*>(&hash), sizeof hash);
    }

private:
    // The more keys it expects, the fewer bits it sets for each. This many make it three.
    static constexpr int64 least_keys = int64{1} << 22;
    static constexpr int most_kilobytes = 2048;
    bloom_filter* filter_;
};

class Diff {
public:
    Diff(const Task& task, pg::Progress& progress, Candidates& candidates)
        : task_(task), shape_(task.shape), source_(task.source), reader_(task.reader), progress_(progress),
          candidates_(candidates), seen_(task.shape.key), expected_(task.source.expected_rows())
    {
    }

    void take_every_row()
    {
        each_source_row([&](const Cell* row) { candidates_.add(row); });
    }

    // Hashing the keys to learn that none repeats costs a tenth of sorting the rows by them.
    bool stream_if_keys_differ(std::unique_ptr<TableScan> scan)
    {
        Join keys;
        uint64_t count = 0;
        scan->start_workers(0);
        progress_.begin(pg::Phase::ReadingSource, expected_);
        scan->run([&](const Entry* entries, size_t size) {
            for (size_t i = 0; i < size; i++)
                keys.add_version({entries[i].digest, count++});
            progress_.advance(static_cast<int64_t>(size));
        });
        keys.seal(count);
        keys.finish();
        if (keys.found_repeats())
            return false;
        candidates_.source_rows = static_cast<int64_t>(count);
        candidates_.stream(std::move(scan), reader_);
        return true;
    }

    void compare_table(Baseline& baseline, Join& join, std::unique_ptr<TableScan> scan, bool overlap)
    {
        // The queues hold what the workers hash while the leader reads the target.
        const auto queues = std::min(Join::memory_limit() / 4, static_cast<size_t>(expected_) * sizeof(Entry) * 2 / 3);
        if (overlap)
            scan->start_workers(queues);
        baseline.read(join, progress_);
        if (!overlap)
            scan->start_workers(0);
        progress_.begin(pg::Phase::ReadingSource, expected_);
        scan->run([&](const Entry* entries, size_t count) {
            join.offer(entries, count);
            candidates_.source_rows += static_cast<int64_t>(count);
            progress_.advance(static_cast<int64_t>(count));
        });

        join.finish();
        Screen screen = screen_for([&](const Cell* row) { keep_seen(row); });
        const pg::Within within(row_memory_);
        while (const auto place = join.next_unmatched()) {
            screen.add(scan->fetch(*place), static_cast<int64_t>(*place));
            row_memory_.reset();
        }
        screen.finish();
        candidates_.unchanged = join.pairs();
        pg::say(DEBUG1, "scd2 found " + std::to_string(join.pairs()) + " equal rows in place");
    }

    // False if the source must be read again by this process alone.
    bool compare_sifted(Sieve& sieve, Join& join)
    {
        progress_.begin(pg::Phase::ReadingSource, expected_);
        pg::Rows passed(pg::types_of(source_.columns()), pg::work_mem_share(2));
        if (!sieve.run(join, passed))
            return false;
        join.accept_claims();
        candidates_.source_rows = join.pairs() + passed.size();
        candidates_.unchanged = join.pairs();
        progress_.advance(candidates_.source_rows);
        join.finish();

        TupleTableSlot* slot = reader_.make_slot();
        Screen screen = screen_for([&](const Cell* row) { keep_seen(row); });
        for (int64_t ordinal = 0; const Cell* row = passed.next(); ordinal++) {
            pg::check_interrupts();
            pg::call([&] { pg::store_cells(slot, row); });
            screen.add(slot, ordinal);
        }
        screen.finish();
        return true;
    }

    // For the equal rows that the reader has not seen. False if one of them has a time or an order that matters, since
    // its key has another row.
    bool account_for_unseen(Baseline& baseline, const Join& join)
    {
        candidates_.omissions.even_beside_others = !reader_.ranks_rows();
        bool has_rival = false;
        if (!task_.scopes.settled() || !seen_.empty())
            baseline.each_partnered(join, seen_.empty(), [&](const Cell* key) {
                if (!task_.scopes.settled())
                    task_.scopes.admit(key);
                has_rival = has_rival || (!seen_.empty() && seen_.may_hold(key));
            });
        return !has_rival;
    }

    // A query's rows cannot be read again, so they wait if the verdict on them has to.
    void compare_query(Join& join)
    {
        const InputShape& candidate = reader_.candidate();
        const value::Digester& digester = shape_.digester_of(definition::Role::RowHash);
        std::optional<pg::Rows> waiting;
        if (join.spilled() || reader_.ranks_rows())
            waiting.emplace(pg::types_of(candidate.columns), pg::work_mem_share(2));
        // A row's time and order are not in its digest, so a key's rows are left out together or not at all.
        std::optional<KeyFilter> filter;
        if (reader_.ranks_rows())
            filter.emplace(expected_);
        const auto keep = [&](const Cell* row) {
            candidates_.add(row);
            if (filter)
                filter->add(shape_.key.hash(row));
        };

        each_source_row([&](const Cell* row) {
            if (candidate.kind_of(row) != RowKind::Delivered)
                return keep(row);
            const Entry hint = join.hint().of([&](size_t part) { return row[shape_.key.positions()[part]]; });
            const Entry entry = join.hint().place(Entry::of(digester(row), row[candidate.ordinal()].value), hint);
            if (join.spilled())
                join.offer(&entry, 1);
            else if (!join.take(entry))
                return keep(row);
            if (waiting)
                waiting->add(row);
        });
        join.finish();
        candidates_.unchanged = join.pairs();
        candidates_.omissions.even_beside_others = !filter;
        if (waiting)
            release(*waiting, join, keep, filter);
    }

private:
    void keep_seen(const Cell* row)
    {
        candidates_.add(row);
        if (reader_.ranks_rows())
            seen_.add(row);
    }

    template <typename Visit>
    void each_source_row(Visit visit)
    {
        progress_.begin(pg::Phase::ReadingSource, expected_);
        candidates_.source_rows = screen_for(visit).read_all(source_, progress_);
    }

    // `visit` gets the rows that speak of one key.
    template <typename Visit>
    Screen screen_for(Visit visit)
    {
        return {reader_, task_.rejects != nullptr,
                [this, visit](const Screen::Outcome& outcome, const auto& source_row) {
                    if (const ErrorData* failure = outcome.failure)
                        task_.rejects->add(outcome.row, source_row(),
                                           std::string(failure->message) + "." +
                                               (failure->detail != nullptr ? std::string(" ") + failure->detail : ""));
                    if (admit(outcome))
                        visit(outcome.row);
                }};
    }

    // Notes what a row says beyond its own key. Returns whether the engine must see it.
    bool admit(const Screen::Outcome& outcome)
    {
        const Cell* row = outcome.row;
        if (row == nullptr) {
            candidates_.has_stray_reject |= outcome.failure != nullptr;
            candidates_.skipped += outcome.failure == nullptr ? 1 : 0;
            return false;
        }
        if (!shape_.scope.empty())
            task_.scopes.admit(row);
        if (reader_.candidate().kind_of(row) == RowKind::Truncate) {
            candidates_.unchanged += task_.landmarks.add_truncate(row) ? 0 : 1;
            return false;
        }

        const std::optional<timeline::Time> time = reader_.candidate().time_of(row);
        if (time && !(candidates_.earliest && *candidates_.earliest < *time))
            candidates_.earliest = time;
        if (time && task_.policy.has_copies())
            task_.landmarks.add_copy(row);
        // Only in a whole table does a bad row without its time still have a place.
        const bool placed = time || reader_.expressions().changed_at == nullptr ||
                            task_.policy.delivery().kind == timeline::SourceKind::Snapshot;
        candidates_.has_stray_reject |= !placed;
        return placed;
    }

    template <typename Keep>
    void release(pg::Rows& waiting, Join& join, Keep keep, const std::optional<KeyFilter>& filter)
    {
        const size_t ordinal = reader_.candidate().ordinal();
        const pg::Within within(row_memory_);
        std::vector<bool> kept(filter ? candidates_.source_rows : 0);
        for (auto unmatched = join.next_unmatched(); unmatched; row_memory_.reset())
            if (const Cell* row = waiting.next(); row[ordinal].value == *unmatched) {
                keep(row);
                if (filter)
                    kept[*unmatched] = true;
                unmatched = join.next_unmatched();
            }
        if (!filter || candidates_.size() == 0)
            return;

        waiting.rewind();
        for (const Cell* row = nullptr; (row = waiting.next()) != nullptr; row_memory_.reset())
            if (!kept[row[ordinal].value] && filter->may_hold(shape_.key.hash(row))) {
                candidates_.add(row);
                candidates_.unchanged--;
            }
    }

    const Task& task_;
    const definition::Shape& shape_;
    const definition::Source& source_;
    Reader& reader_;
    pg::Progress& progress_;
    Candidates& candidates_;
    SeenKeys seen_;
    double expected_;
    pg::Arena row_memory_;
};

void compare_in_sql(const Task& task, bool in_place, pg::Progress& progress, Candidates& candidates)
{
    const pg::Table& target = task.definition.target;
    const definition::Source& source = task.source;
    try {
        const Staging staging(task, in_place);
        SqlJoin(task, staging).run(progress, candidates);
        staging.finish();
    } catch (const pg::Error& error) {
        if (!error.blames_value())
            throw;
        const std::string hint = "To see the row, call scd2.merge with dry_run => true after SET scd2.diff = native.";
        // A cluster has no place for such a row.
        if (!target.is_local() && error.data()->sqlerrcode == ERRCODE_NULL_VALUE_NOT_ALLOWED)
            pg::refuse(ERRCODE_NOT_NULL_VIOLATION,
                       "source " + source.label() + " has a null value in key column " +
                           pg::quoted(target.placement->column()) + " of " + target.label(),
                       "The table is distributed by that column.", hint);
        pg::refuse(error.data()->sqlerrcode,
                   "a row of source " + source.label() + " does not fit " + target.label() + ": " +
                       pg::clipped(error.what()),
                   "", hint);
    }
}

// False if the candidates are of no use, and this process must read every row itself.
bool compare_natively(const Task& task, Strategy strategy, Sides& sides, pg::Progress& progress, Candidates& candidates)
{
    Baseline& baseline = sides.baseline.value();
    Diff diff(task, progress, candidates);
    Sieve sieve(task);
    // The sieve must answer for one row at a time. The others look many up together, which hides the wait as well.
    const bool sifts = strategy == Strategy::HashPlan;
    Join join([&](size_t bytes) { return sifts ? sieve.allocate(bytes) : nullptr; },
              sifts ? KeyHint(task.shape.key) : KeyHint());
    if (strategy == Strategy::HashTable) {
        // A policy on the target may call what cannot run beside workers.
        diff.compare_table(baseline, join, std::move(sides.scan), !pg::hides_rows(task.definition.target.oid));
    } else {
        baseline.read(join, progress);
        if (strategy == Strategy::EveryKey)
            diff.take_every_row();
        else if (!sieve.has_table())
            diff.compare_query(join);
        else if (!diff.compare_sifted(sieve, join))
            return false;
    }
    if ((strategy == Strategy::HashTable || sieve.has_table()) && !diff.account_for_unseen(baseline, join))
        return false;

    if (task.policy.ends_missing_keys() || candidates.size() > 0)
        baseline.add_unmatched(join, candidates);
    candidates.omissions.equal_rows = strategy != Strategy::EveryKey;
    candidates.confirms_hashes = baseline.confirms_hashes();
    candidates.found_equal_versions = join.found_repeats();
    return true;
}

std::unique_ptr<Candidates> no_candidates(const Task& task)
{
    auto candidates = std::make_unique<Candidates>(task.shape, task.reader.candidate());
    candidates->landmarks = &task.landmarks;
    return candidates;
}

} // namespace

std::unique_ptr<Candidates> find_candidates(const Task& task, pg::Progress& progress)
{
    std::unique_ptr<Candidates> candidates = no_candidates(task);
    Sides sides;
    switch (const Strategy strategy = choose_strategy(task, sides)) {
    case Strategy::Stream:
    case Strategy::EveryRow:
        if (Diff diff(task, progress, *candidates);
            strategy == Strategy::EveryRow || !diff.stream_if_keys_differ(std::move(sides.scan)))
            diff.take_every_row();
        break;
    case Strategy::EveryKey:
    case Strategy::HashTable:
    case Strategy::HashPlan:
    case Strategy::HashQuery:
        if (!compare_natively(task, strategy, sides, progress, *candidates)) {
            candidates = no_candidates(task);
            sides.baseline.emplace(task.definition, task.shape, task.scopes, task.policy.compare_at(), true);
            compare_natively(task, Strategy::HashQuery, sides, progress, *candidates);
        }
        break;
    case Strategy::JoinInPlace:
    case Strategy::JoinWithCopy:
        compare_in_sql(task, strategy == Strategy::JoinInPlace, progress, *candidates);
        break;
    }
    return candidates;
}

} // namespace scd2::diff
