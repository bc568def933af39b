#include "definition/soundness.h"

#include "pg/partitions.h"
#include "pg/scans.h"
#include "pg/statement.h"

namespace scd2::definition {

namespace {

// Raises.
bool is_version(HeapTuple row, Relation heap, const pg::Column* id)
{
    if (id == nullptr)
        return true;
    const AttrNumber number = get_attnum(RelationGetRelid(heap), id->name.c_str());
    const Oid type = number > 0 ? TupleDescAttr(heap->rd_att, number - 1)->atttypid : InvalidOid;
    if (type != INT8OID && type != INT4OID)
        return false;
    bool null = false;
    const Datum value = heap_getattr(row, number, heap->rd_att, &null);
    return null || (type == INT8OID ? DatumGetInt64(value) : DatumGetInt32(value)) > 0;
}

// Whether a heap's first row is surely a version, which an `id` of 0 or less is not. None if it has no row. Raises.
std::optional<bool> starts_with_version(Relation heap, const pg::Column* id)
{
    TableScanDesc scan = pg::begin_scan(heap);
    HeapTuple row = heap_getnext(scan, ForwardScanDirection);
    const std::optional<bool> found = row != nullptr ? std::optional(is_version(row, heap, id)) : std::nullopt;
    table_endscan(scan);
    return found;
}

// Most often the first row gives the answer. A statement would be planned and started for every partition.
bool starts_with_version(const pg::Table& table, const pg::Column* id)
{
    const std::optional<pg::Partitions> partitions = pg::Partitions::of(table);
    if (!partitions || pg::hides_rows(table.oid) || !pg::has_right(table.oid, ACL_SELECT))
        return false;
    const pg::StatementSnapshot snapshot;
    for (const Oid oid : partitions->leaves()) {
        const pg::OpenRelation leaf(oid, AccessShareLock);
        if (!pg::is_readable_heap(leaf.get()))
            return false;
        if (const std::optional<bool> found = pg::call([&] { return starts_with_version(leaf.get(), id); }))
            return *found;
    }
    return false;
}

} // namespace

std::string key_json_sql(const value::Key& key, const std::string& prefix, bool numbered)
{
    pg::Strings members;
    for (size_t i = 0; i < key.size(); i++)
        members.push_back(pg::literal(key.columns()[i].name) + ", " + prefix +
                          (numbered ? "k" + std::to_string(i) : key.columns()[i].sql()));
    return "jsonb_build_object(" + pg::join(members) + ")";
}

std::string problems_sql(const Definition& definition, const Shape& shape)
{
    const Layout& layout = shape.layout;
    const std::string key = pg::column_list(shape.key.columns());
    pg::Strings selected;
    for (size_t i = 0; i < shape.key.size(); i++)
        selected.push_back(shape.key.columns()[i].sql() + " AS k" + std::to_string(i));

    const std::string flag = "(" + layout.is_current_sql("") + ") IS TRUE";
    std::string open = flag;
    std::string order;
    pg::Strings checks;
    std::string wrong_bounds;
    if (layout.has_window()) {
        const std::string start = layout.sql(Role::ValidFrom);
        const std::string end = layout.end_sql("");
        open = layout.window().is_open_sql(layout.sql(Role::ValidTo));
        order = " ORDER BY " + start + ", " + end;
        selected.push_back(start + " AS starts, " + end + " AS ends, lag(" + start +
                           ") OVER earlier AS last_start, max(" + end + ") OVER earlier AS reach");
        checks = {("'overlap', starts < reach AND starts <> ends, true, "
                   "format('The version from %s starts before an earlier one ends, at %s.', starts, reach)"),
                  ("'flag disagrees', flag <> open, true, format('The version from %s is %s, but its flag says "
                   "otherwise.', starts, CASE WHEN open THEN 'open' ELSE 'closed' END)"),
                  "'no start', starts IS NULL, true, 'A version has no start.'",
                  "'ends before start', ends < starts, true, format('The version from %s ends at %s.', starts, ends)",
                  "'duplicate start', starts = last_start, false, format('Two versions start at %s.', starts)"};
    }
    if (layout.has(Role::Period)) {
        selected.push_back(layout.sql(Role::Period) + " AS period, " + layout.period().has_wrong_bounds_sql() +
                           " AS wrong_bounds");
        checks.emplace_back("'wrong bounds', wrong_bounds, true, "
                            "format('The period %s must include its start, and not its end.', period)");
        wrong_bounds = " OR wrong_bounds";
    }
    // Not count: with no ORDER BY, servers such as 16.14 and 17.10 take it for constant and stop after the first row.
    selected.push_back(flag + " AS flag, " + open + " AS open, sum(1) FILTER (WHERE " + open +
                       ") OVER earlier AS opened");
    checks.emplace_back("'several current', open AND opened = 1, true, 'The key has more than one current version.'");

    const std::string suspect =
        layout.has_window() ? "(starts < reach AND starts <> ends) OR flag <> open OR starts IS NULL OR ends < starts "
                              "OR starts = last_start OR (open AND opened = 1)"
                            : "open AND opened = 1";
    // A cluster sends the first step to its workers, and words the problems here, in the table's time zone.
    return "WITH version AS MATERIALIZED (SELECT * FROM (SELECT " + pg::join(selected) + " FROM " +
           definition.target.sql() + " WHERE " + layout.is_member_sql("") + " WINDOW earlier AS (PARTITION BY " + key +
           order + " ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) AS version WHERE " + suspect + wrong_bounds +
           ") SELECT problem, " + key_json_sql(shape.key, "", true) +
           " AS key, detail, blocking FROM version, LATERAL (VALUES (" + pg::join(checks, "), (") +
           ")) AS fault (problem, found, blocking, detail) WHERE found";
}

std::optional<std::string> describe_faults(const Definition& definition, const Shape& shape)
{
    if (shape.key.empty() || definition.mode() == Mode::Reload)
        return std::nullopt;
    const pg::Records faults =
        pg::Statement("SELECT format('%s (%s)', key, string_agg(DISTINCT problem, ', ')), count(*) OVER () FROM (" +
                      problems_sql(definition, shape) + ") AS found WHERE blocking GROUP BY key ORDER BY key LIMIT 5")
            .fetch();
    if (faults.empty())
        return std::nullopt;
    const int64_t more = faults[0].bigint(1) - static_cast<int64_t>(faults.size());
    return "Keys at fault: " + pg::join(faults, [](const pg::Record& fault) { return fault.text(0); }) +
           (more > 0 ? " and " + std::to_string(more) + " more." : ".");
}

std::optional<std::string> check_rows(Definition& definition)
{
    const Shape shape(definition);
    std::optional<std::string> faults = describe_faults(definition, shape);
    definition.state.note_check(!faults, newest_boundary(definition, shape.layout));
    return faults;
}

void refuse_unsound(const Definition& definition, const std::string& detail)
{
    pg::refuse(
        ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, "table " + definition.target.label() + " is not a sound history",
        detail,
        "scd2.verify lists the problems, and scd2.repair mends those that have one answer. Both need the table to "
        "be defined with scd2.define.");
}

void refuse_unsound(const Definition& definition, const std::string& key, timeline::Problem::Kind problem)
{
    refuse_unsound(definition, problem == timeline::Problem::Kind::Flag
                                   ? "The flag and the end of a version of key " + key + " disagree."
                                   : "The versions of key " + key + " overlap.");
}

Instant newest_boundary(const Definition& definition, const Layout& layout)
{
    if (!layout.has_window())
        return timeline::dawn;
    const Window& window = layout.window();
    const std::string end = layout.sql(Role::ValidTo);
    const pg::Record found = pg::Statement("SELECT max(" + layout.sql(Role::ValidFrom) + "), max(" + end +
                                           ") FILTER (WHERE NOT " + window.is_open_sql(end) + ") FROM " +
                                           definition.target.sql() + " WHERE " + layout.is_member_sql(""))
                                 .fetch()[0];
    return std::max(window.start(found.cells[0]), found.null(1) ? timeline::dawn : window.end(found.cells[1]));
}

bool has_rows(const Definition& definition, pg::Plans* plans)
{
    if (!definition.target.exists())
        return false;
    const pg::Column* id = definition.target.find(definition.options->columns[Role::VersionId]);
    const bool has_unknown = id != nullptr && id->exists() && id->type.is_integer();
    if (starts_with_version(definition.target, has_unknown ? id : nullptr))
        return true;
    return pg::Statement("SELECT FROM " + definition.target.sql() +
                         (has_unknown ? " WHERE (" + id->sql() + " <= 0) IS NOT TRUE" : "") + " LIMIT 1")
               .kept_in(plans)
               .run() > 0;
}

} // namespace scd2::definition
