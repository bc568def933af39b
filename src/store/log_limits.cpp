#include "store/log_limits.h"

#include "definition/layout.h"
#include "store/lanes.h"
#include "store/own_table.h"
#include "store/owner.h"
#include "value/duration.h"

namespace scd2::store {

using definition::Definition;
using pg::bigint_parameter;
using pg::table_parameter;

namespace {

#define COUNTS_FOR_UNDO                                                                                                \
    "status = 'done' AND inserted + versioned + updated + corrected + closed + rejected + consumed > 0"

int64_t lane_of(const Run& run)
{
    return run.scopes.size() == 1 ? run.scopes[0] : 0;
}

// A captured table logs no scopes.
bool has_lanes(const Definition& definition)
{
    return !definition.options->scope_by.empty() && !definition.options->capture;
}

// The newest run that keep_undo no longer reaches, unless that has been out of reach before.
std::optional<int64_t> run_beyond_reach(const Definition& definition, const Run& run)
{
    if (has_lanes(definition)) {
        const pg::Records beyond =
            query("SELECT run_id FROM scd2.run_log WHERE " IN_LANE("$2") " AND run_id > " LANE_LIMIT(
                      "$2") " AND " COUNTS_FOR_UNDO " ORDER BY run_id DESC OFFSET $3 LIMIT 1",
                  {table_parameter(definition.target.oid), bigint_parameter(lane_of(run)),
                   bigint_parameter(definition.options->keep_undo)});
        return beyond.empty() ? std::nullopt : std::optional(beyond[0].bigint(0));
    }

    static constexpr OwnTable log{
        "run_log", "run_id", "run_id, status, inserted, versioned, updated, corrected, closed, rejected, consumed"};
    std::optional<int64_t> beyond;
    int64_t counted = 0;
    log.scan(pg::FreshSnapshot(), definition.target.oid, {definition.state.of_scopes().undo_after + 1, PG_INT64_MAX},
             [&](const pg::Record& row) {
                 Counts counts;
                 size_t column = 2;
                 for (int64_t* count : {&counts.inserted, &counts.versioned, &counts.updated, &counts.corrected,
                                        &counts.closed, &counts.rejected, &counts.consumed})
                     *count = DatumGetInt64(row.cells[column++].value);
                 if (counts.counts_for_keep_undo() && row.text(1) == "done" &&
                     ++counted > definition.options->keep_undo)
                     beyond = row.bigint(0);
                 return !beyond;
             });
    return beyond;
}

// A pass reads the whole log, so only the first run in each eighth of the period makes one.
bool is_time_to_trim(const Definition& definition, const Run& run, const Interval& period)
{
    const pg::Parameters parameters = {table_parameter(definition.target.oid), bigint_parameter(run.id),
                                       bigint_parameter(lane_of(run))};
#define RUN_BEFORE(rows)                                                                                               \
    "SELECT started_at FROM scd2.run_log WHERE " rows                                                                  \
    " AND run_id < $2 AND status = 'done' ORDER BY run_id DESC LIMIT 1"
    const pg::Records before =
        query(has_lanes(definition) ? RUN_BEFORE(IN_LANE("$3")) : RUN_BEFORE("target = $1"), parameters);
    const int64_t step = std::max<int64_t>(1, -value::go_back(0, period) / 8);
    return !before.empty() && before[0].bigint(0) / step != run.started_at / step;
}

// Later runs ask the log for extremes, so the rows that hold them stay: the latest time and the last complete run of
// each scope, the earliest input with each set of columns, and the first run that undo would refuse.
std::string trim_log_sql(const char* rows)
{
    return std::string(
               "WITH logged AS MATERIALIZED (SELECT run_id, status, started_at, as_of, earliest, batch, scopes, "
               "lacking, snapshot, complete, rejected, source_rows, " LANE " AS lane, "
               "run_id <= greatest($4, " LANE_LIMIT(
                   LANE) ") AS settled, "
                         "NOT (" COUNTS_FOR_UNDO ") AND as_of IS NOT NULL AS idle, "
                         "(SELECT count(*) FROM scd2.known_column AS k WHERE k.target = $1 AND since_run <= run_id) AS "
                         "era "
                         "FROM scd2.run_log WHERE ") +
           rows +
           "), counted AS (SELECT * FROM logged WHERE status = 'done' AND run_id > $5), "
           "unneeded AS (SELECT run_id FROM logged AS r WHERE started_at < $3 AND "
           "(run_id <= $5 OR status NOT IN ('done', 'retracted') OR "
           "status = 'done' AND batch IS NULL AND (settled OR idle) AND "
           "(rejected = 0 OR NOT EXISTS (SELECT FROM scd2.rejected_row WHERE target = $1 AND run_id = r.run_id)) AND "
           "(NOT (snapshot OR complete) OR NOT EXISTS (SELECT FROM unnest(scopes) AS id WHERE NOT EXISTS ("
           "SELECT FROM scd2.mark WHERE target = $1 AND kind = 'h' AND key_hash = id AND "
           "instant - $6 > extract(epoch FROM as_of - timestamptz '2000-01-01 00:00+00') * 1000000)))) "
           "EXCEPT (SELECT DISTINCT ON (id) run_id FROM counted, unnest(scopes || 0::bigint) AS id "
           "ORDER BY id, as_of DESC NULLS LAST, run_id DESC) "
           "EXCEPT SELECT max(run_id) FROM counted, unnest(scopes) AS id WHERE complete GROUP BY id "
           "EXCEPT (SELECT DISTINCT ON (era, lacking, earliest IS NULL) run_id FROM counted "
           "ORDER BY era, lacking, earliest IS NULL, coalesce(earliest, as_of), run_id) "
           "EXCEPT SELECT max(run_id) FROM logged WHERE settled AND status IN ('done', 'retracted') GROUP BY lane), "
           "gaps AS (INSERT INTO scd2.scope_state AS s (target, scope, trimmed_after) SELECT $1, lane, max(run_id) "
           "FROM logged "
           "WHERE run_id = ANY (ARRAY(TABLE unneeded)) AND run_id < $7 AND status = 'done' AND NOT settled AND "
           "source_rows > 0 GROUP BY lane "
           "ON CONFLICT (target, scope) DO UPDATE SET trimmed_after = greatest(s.trimmed_after, "
           "excluded.trimmed_after)) "
           "DELETE FROM scd2.run_log WHERE target = $1 AND run_id = ANY (ARRAY(TABLE unneeded)) AND run_id < $7";
}

} // namespace

void expire_runs(Definition& definition, const Run& run, int64_t last)
{
    if (has_lanes(definition)) {
        query("WITH gone AS (SELECT run_id FROM scd2.run_log WHERE " IN_LANE("$2") " AND run_id BETWEEN " LANE_LIMIT(
                  "$2") " AND $3), "
                        "rejects AS (DELETE FROM scd2.rejected_row WHERE target = $1 AND run_id = ANY (ARRAY(TABLE "
                        "gone)) AND run_id < $4), "
                        "consumed AS (DELETE FROM scd2.consumed_page WHERE target = $1 AND run_id = ANY (ARRAY(TABLE "
                        "gone))), "
                        "pages AS (DELETE FROM scd2.journal WHERE target = $1 AND run_id = ANY (ARRAY(TABLE gone))) "
                        "INSERT INTO scd2.scope_state AS s (target, scope, undo_after) VALUES ($1, $2, $3) "
                        "ON CONFLICT (target, scope) DO UPDATE SET undo_after = greatest(s.undo_after, $3)",
              {table_parameter(definition.target.oid), bigint_parameter(lane_of(run)), bigint_parameter(last),
               bigint_parameter(run.id)});
    } else if (const int64_t reach = definition.state.of_scopes().undo_after; last > reach) {
        static constexpr OwnTable rejects{"rejected_row", "run_id", ""};
        static constexpr OwnTable consumed{"consumed_page", "run_id", ""};
        static constexpr OwnTable journal{"journal", "run_id", ""};
        rejects.remove(definition.target.oid, {PG_INT64_MIN, std::min(last, run.id - 1)});
        consumed.remove(definition.target.oid, {reach + 1, last});
        journal.remove(definition.target.oid, {reach + 1, last});
        definition.state.limit_undo(last);
    }
}

void trim_undo(Definition& definition, const Run& run)
{
    if (const auto beyond = run.counts.counts_for_keep_undo() ? run_beyond_reach(definition, run) : std::nullopt)
        expire_runs(definition, run, *beyond);
}

int64_t whole_record_after(const Definition& definition)
{
    return std::max(definition.state.of_scopes().undo_after,
                    query("SELECT max(greatest(undo_after, trimmed_after)) FROM scd2.scope_state WHERE target = $1",
                          {table_parameter(definition.target.oid)})[0]
                        .bigint(0));
}

// The limit of lane 0 stops an undo of the whole table, but not one of the scope's own runs.
int64_t settled_runs(const Definition& definition, int64_t scope)
{
    return std::max(definition.state.of_scopes().undo_after,
                    query("SELECT greatest(" LANE_LIMIT("$2") ", least(" LANE_LIMIT(
                              "0") ", "
                                   "(SELECT run_id - 1 FROM scd2.run_log WHERE " IN_LANE(
                                       "$2") " AND status = 'done' "
                                             "AND run_id > " LANE_LIMIT("$2") " ORDER BY run_id LIMIT 1)))",
                          {table_parameter(definition.target.oid), bigint_parameter(scope)})[0]
                        .bigint(0));
}

void trim_log(const Definition& definition, const Run& run, bool own_scope)
{
    const std::optional<Interval>& period = definition.options->keep_runs;
    if (!period || run.status != "done" || !is_time_to_trim(definition, run, *period))
        return;

    // A horizon is on the table's clock, which is within a day of UTC, and may count whole days.
    const bool in_utc = definition.options->late_window && definition.layout().window().type().oid == TIMESTAMPTZOID;
    const int64_t slack = in_utc ? 0 : 2 * USECS_PER_DAY;
    // A captured table has no undo.
    const int64_t settled = definition.options->capture ? run.id : definition.state.of_scopes().undo_after;
    query(trim_log_sql(own_scope ? IN_LANE("$2") : "target = $1").c_str(),
          {table_parameter(definition.target.oid), bigint_parameter(lane_of(run)),
           pg::time_parameter(value::go_back(run.started_at, *period)), bigint_parameter(settled),
           bigint_parameter(definition.state.of_target().truncated_after), bigint_parameter(slack),
           bigint_parameter(run.id)});
}

} // namespace scd2::store
