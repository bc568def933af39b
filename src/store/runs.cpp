#include "store/runs.h"

#include "store/lanes.h"
#include "store/own_table.h"
#include "store/owner.h"

namespace scd2::store {

using definition::Definition;
using pg::bigint_parameter;
using pg::boolean_parameter;
using pg::table_parameter;
using pg::text_parameter;
using pg::time_parameter;

namespace {

// The target and its last truncate, as $1 and $2, and then the others. Nearly every run is after that truncate, so a
// statement that has a better index to use hides the comparison from the planner.
pg::Parameters counted_runs(const Definition& definition, const pg::Parameters& others = {})
{
    pg::Parameters parameters = {table_parameter(definition.target.oid),
                                 bigint_parameter(definition.state.of_target().truncated_after)};
    parameters.insert(parameters.end(), others.begin(), others.end());
    return parameters;
}

pg::Parameter scopes_parameter(const ScopeIds& scopes)
{
    return {INT8ARRAYOID, cell(pg::bigint_array(scopes))};
}

pg::Parameter interval_parameter(TimestampTz from, std::optional<TimestampTz> to)
{
    const auto subtract = [&] {
        return DirectFunctionCall2(timestamp_mi, TimestampTzGetDatum(*to), TimestampTzGetDatum(from));
    };
    return {INTERVALOID, to ? cell(pg::call(subtract)) : null_cell};
}

pg::Parameter jsonb_parameter(const std::optional<std::string>& text)
{
    const auto parse = [&] { return DirectFunctionCall1(jsonb_in, CStringGetDatum(text->c_str())); };
    return {JSONBOID, text ? cell(pg::call(parse)) : null_cell};
}

pg::Parameter user_parameter()
{
    return {NAMEOID,
            cell(pg::call([] { return DirectFunctionCall1(pg_get_userbyid, ObjectIdGetDatum(GetUserId())); }))};
}

} // namespace

int64_t next_run_id()
{
    const Oid sequence = own_object("run_id_seq");
    return pg::call([&] { return nextval_internal(sequence, false); });
}

void log_run(const Run& run)
{
    static constexpr OwnTable log{
        "run_log", nullptr,
        "run_id, target, source, scope, batch, as_of, started_at, duration, run_by, source_rows, inserted, versioned, "
        "updated, corrected, closed, unchanged, skipped, status, reason, scopes, snapshot, complete, public_reason, "
        "source_table, reason_key, rejected, consumed, earliest, lacking, form, traced, retracts, lock_wait"};
    const Counts& counts = run.counts;
    log.insert({{bigint_parameter(run.id),
                 table_parameter(run.target),
                 text_parameter(run.source ? std::optional(without_values(*run.source)) : std::nullopt),
                 jsonb_parameter(run.scope),
                 text_parameter(run.batch),
                 time_parameter(run.as_of),
                 time_parameter(run.started_at),
                 interval_parameter(run.started_at, GetCurrentTimestamp()),
                 user_parameter(),
                 bigint_parameter(counts.source_rows),
                 bigint_parameter(counts.inserted),
                 bigint_parameter(counts.versioned),
                 bigint_parameter(counts.updated),
                 bigint_parameter(counts.corrected),
                 bigint_parameter(counts.closed),
                 bigint_parameter(counts.unchanged),
                 bigint_parameter(counts.skipped),
                 text_parameter(run.status),
                 text_parameter(run.reason),
                 scopes_parameter(run.scopes),
                 boolean_parameter(run.snapshot),
                 boolean_parameter(run.complete),
                 text_parameter(run.public_reason.value_or(run.reason.value_or(""))),
                 table_parameter(run.source_table),
                 text_parameter(run.reason_key),
                 bigint_parameter(counts.rejected),
                 bigint_parameter(counts.consumed),
                 time_parameter(run.earliest),
                 {TEXTARRAYOID, run.lacking.empty() ? null_cell : cell(pg::text_array(run.lacking))},
                 {CHAROID, cell(CharGetDatum(static_cast<char>(run.trace.form)))},
                 boolean_parameter(run.trace.complete),
                 bigint_parameter(run.retracts),
                 interval_parameter(run.started_at, run.locked_at)}});

    // Any role can listen, so this says nothing of the table.
    const std::string payload = R"({"run_id": )" + std::to_string(run.id) + R"(, "status": ")" + run.status + R"("})";
    pg::call([&] { Async_Notify("scd2", payload.c_str()); });
}

std::optional<TimestampTz> latest_as_of(const Definition& definition, std::optional<int64_t> scope)
{
    return query("SELECT max(as_of) FROM scd2.run_log WHERE target = $1 AND run_id + 0 > $2 AND status = 'done' "
                 "AND ($3 IS NULL OR $3 = ANY (scopes))",
                 counted_runs(definition, {bigint_parameter(scope)}))[0]
        .optional_bigint(0);
}

LastLoads last_loads(const Definition& definition)
{
    const pg::Records found = query(
        "WITH done AS (SELECT run_id, started_at + duration AS ended FROM scd2.run_log WHERE target = $1 AND run_id > "
        "$2 "
        "AND status = 'done' AND as_of IS NOT NULL ORDER BY run_id DESC LIMIT 1) "
        "SELECT (SELECT ended FROM done), failed.* FROM (SELECT) AS one LEFT JOIN "
        "(SELECT run_id, coalesce(public_reason, 'error') FROM scd2.run_log WHERE target = $1 AND status = 'failed' "
        "AND run_id > coalesce((SELECT run_id FROM done), $2) ORDER BY run_id DESC LIMIT 1) AS failed ON true",
        counted_runs(definition));
    return {found[0].optional_bigint(0), found[0].optional_bigint(1), found[0].text(2)};
}

std::vector<EarlierRun> runs_since(const Definition& definition, TimestampTz since, std::optional<int64_t> scope)
{
    static constexpr OwnTable log{"run_log", "as_of", "as_of, scopes, snapshot, complete, run_id, lacking, status"};
    std::vector<EarlierRun> runs;
    log.scan(pg::FreshSnapshot(), definition.target.oid, {since, DT_NOEND}, [&](const pg::Record& row) {
        if (row.bigint(4) <= definition.state.of_target().truncated_after || row.text(6) != "done")
            return true;
        for (const Cell cell : pg::array_cells(row.datum(1)))
            if (const int64_t id = DatumGetInt64(cell.value); id == scope.value_or(id))
                runs.push_back({row.bigint(0), id, row.boolean(2), row.boolean(3), row.bigint(4),
                                row.null(5) ? pg::Strings{} : pg::from_text_array(row.datum(5))});
        return true;
    });
    std::sort(runs.begin(), runs.end(), [](const EarlierRun& a, const EarlierRun& b) {
        return std::tie(a.as_of, a.id) < std::tie(b.as_of, b.id);
    });
    return runs;
}

std::optional<TimestampTz> earliest_with(const Definition& definition, const definition::KnownColumn& column,
                                         bool events)
{
    return query("SELECT min(coalesce(earliest, CASE WHEN $5 THEN '-infinity' ELSE as_of END)) FROM scd2.run_log "
                 "WHERE target = $1 AND run_id > $2 AND run_id >= $3 AND status = 'done' "
                 "AND ($4 = ANY (lacking)) IS NOT TRUE",
                 counted_runs(definition, {bigint_parameter(column.since_run), text_parameter(column.name),
                                           boolean_parameter(events)}))[0]
        .optional_bigint(0);
}

bool batch_is_done(const Definition& definition, const std::string& batch, const ScopeIds& scopes)
{
    return !query("SELECT FROM (SELECT * FROM scd2.run_log WHERE batch = $3 OFFSET 0) AS named "
                  "WHERE target = $1 AND run_id > $2 AND status = 'done' AND scopes = $4 LIMIT 1",
                  counted_runs(definition, {text_parameter(batch), scopes_parameter(scopes)}))
                .empty();
}

// Steps through an index from the last run on one set of scopes to that on the next.
std::map<int64_t, int64_t> last_complete_runs(const Definition& definition)
{
#define SCOPE_SET "CASE WHEN cardinality(r.scopes) <= 256 THEN r.scopes ELSE ARRAY[r.run_id, r.run_id] END"
#define LAST_RUN(condition)                                                                                            \
    "(SELECT r.complete, " SCOPE_SET " AS scope_set, r.run_id, r.scopes FROM scd2.run_log AS r "                       \
    "WHERE r.target::oid::bigint = $1::oid::bigint AND r.status = 'done' AND cardinality(r.scopes) > 0 " condition     \
    " ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT 1)"
    static const char* const sql =
        "WITH RECURSIVE latest AS (" LAST_RUN("") " UNION ALL SELECT n.* FROM latest AS l, LATERAL " LAST_RUN(
            "AND (r.complete, " SCOPE_SET
            ") < (l.complete, l.scope_set)") " AS n) "
                                             "SELECT id, max(run_id) FILTER (WHERE complete) FROM latest, "
                                             "unnest(scopes) AS id "
                                             "WHERE run_id > $2 GROUP BY id";
#undef LAST_RUN
#undef SCOPE_SET
    std::map<int64_t, int64_t> runs;
    for (const pg::Record& row : query(sql, counted_runs(definition)))
        runs[row.bigint(0)] = row.bigint(1);
    return runs;
}

std::vector<DoneRun> done_runs(const Definition& definition, int64_t after, int64_t limit, std::optional<int64_t> scope)
{
    std::vector<DoneRun> runs;
    for (const pg::Record& row :
         query("SELECT run_id, cardinality(scopes) = 1, " LANE_LIMIT(
                   LANE) " FROM scd2.run_log "
                         "WHERE target = $1 AND run_id > $2 AND status IN ('done', 'retracted') "
                         "AND ($4 IS NULL OR $4 = ANY (scopes) OR retracts IS NOT NULL) ORDER BY run_id DESC LIMIT $3",
               {table_parameter(definition.target.oid), bigint_parameter(after), bigint_parameter(limit),
                bigint_parameter(scope)}))
        runs.push_back(
            {row.bigint(0), row.boolean(1), std::max(row.bigint(2), definition.state.of_scopes().undo_after)});
    return runs;
}

bool is_run_of(Oid target, int64_t run)
{
    return !query("SELECT FROM scd2.run_log WHERE target = $1 AND run_id = $2",
                  {table_parameter(target), bigint_parameter(run)})
                .empty();
}

void mark_undone(Oid target, int64_t after, const OnlyRuns& only)
{
#define UNDONE "WHERE target = $1 AND run_id > $2" AMONG_RUNS("$3")
    query("WITH restored AS (UPDATE scd2.run_log SET status = 'done' WHERE target = $1 AND run_id <= $2 AND run_id = "
          "ANY (ARRAY(SELECT retracts FROM scd2.run_log " UNDONE " AND status = 'done'))) "
          "UPDATE scd2.run_log SET status = 'undone' " UNDONE " AND status IN ('done', 'retracted')",
          {table_parameter(target), bigint_parameter(after), runs_parameter(only)});
}

std::vector<LoggedRun> logged_runs(const Definition& definition, int64_t first, bool snapshots)
{
    std::vector<LoggedRun> runs;
    for (const pg::Record& row :
         query("SELECT run_id, status, as_of, earliest, scopes, snapshot, complete, rejected > 0, form, traced, "
               "retracts FROM scd2.run_log WHERE target = $1 AND run_id > $2 AND status IN ('done', 'retracted') "
               "AND (run_id >= $3 OR snapshot AND $4) ORDER BY run_id",
               counted_runs(definition, {bigint_parameter(first), boolean_parameter(snapshots)}))) {
        ScopeIds scopes;
        for (const Cell scope : pg::array_cells(row.datum(4)))
            scopes.push_back(DatumGetInt64(scope.value));
        runs.push_back({row.bigint(0),
                        row.text(1),
                        row.optional_bigint(2),
                        row.optional_bigint(3),
                        std::move(scopes),
                        row.boolean(5),
                        row.boolean(6),
                        row.boolean(7),
                        {static_cast<timeline::Trace::Form>(DatumGetChar(row.datum(8))), row.boolean(9)},
                        row.bigint(10)});
    }
    return runs;
}

std::string status_of(Oid target, int64_t run)
{
    const pg::Records found = query("SELECT status FROM scd2.run_log WHERE target = $1 AND run_id = $2",
                                    {table_parameter(target), bigint_parameter(run)});
    return found.empty() ? "" : found[0].text(0);
}

void mark_retracted(Oid target, int64_t run)
{
    query("UPDATE scd2.run_log SET status = 'retracted' WHERE target = $1 AND run_id = $2",
          {table_parameter(target), bigint_parameter(run)});
}

int64_t last_run(Oid target)
{
    return query("SELECT max(run_id) FROM scd2.run_log WHERE target = $1", {table_parameter(target)})[0].bigint(0);
}

void redact_runs(Oid target, const std::string& tag)
{
    // A hash under other types says nothing of this key.
    query("UPDATE scd2.run_log SET reason = coalesce(public_reason, 'error'), reason_key = NULL "
          "WHERE target = $1 AND status = 'failed' AND reason <> coalesce(public_reason, 'error') "
          "AND (reason_key <> $2 AND split_part(reason_key, ':', 1) = split_part($2, ':', 1)) IS NOT TRUE",
          {table_parameter(target), text_parameter(tag)});

    // Each old query, followed by its new text.
    pg::Strings sources;
    for (const pg::Record& row : query("SELECT DISTINCT source FROM scd2.run_log "
                                       "WHERE target = $1 AND public_reason IS NULL AND source IS NOT NULL",
                                       {table_parameter(target)})) {
        pg::check_interrupts();
        if (std::string cleared = without_values(row.text(0)); cleared != row.text(0)) {
            sources.push_back(row.text(0));
            sources.push_back(std::move(cleared));
        }
    }
    if (!sources.empty())
        query("WITH cleared AS MATERIALIZED (SELECT jsonb_object($2) AS sources) "
              "UPDATE scd2.run_log SET source = (TABLE cleared) ->> source "
              "WHERE target = $1 AND public_reason IS NULL AND (TABLE cleared) ? source",
              {table_parameter(target), {TEXTARRAYOID, cell(pg::text_array(sources))}});
}

void redact_scope(Oid target, int64_t scope)
{
    query("UPDATE scd2.run_log SET scope = NULL WHERE target = $1 AND scope IS NOT NULL AND $2 = ANY (scopes)",
          {table_parameter(target), bigint_parameter(scope)});
}

} // namespace scd2::store
