#include "store/captures.h"

#include "pg/table.h"
#include "store/own_table.h"
#include "store/owner.h"

namespace scd2::store {

namespace {

#define SELECT_CAPTURES                                                                                                \
    "SELECT target, source, token, since, gap, source_columns, columns, types, key_width::bigint, main "               \
    "FROM scd2.captured_table JOIN scd2.definition USING (target) "

std::vector<Capture> select_captures(const char* sql, const pg::Parameters& parameters)
{
    std::vector<Capture> captures;
    if (!OidIsValid(own_object("captured_table")))
        return captures;
    const pg::ReadLatest latest;
    for (const pg::Record& row : query(sql, parameters)) {
        const Oid source = pg::kind_of(row.oid(1)) != '\0' ? row.oid(1) : InvalidOid;
        Capture& capture = captures.emplace_back(Capture{
            row.oid(0), source, row.text(2), row.bigint(3), row.boolean(4), {}, static_cast<size_t>(row.bigint(8))});
        capture.main = row.oid(9);
        const pg::Strings source_names = pg::from_text_array(row.datum(5));
        const pg::Strings names = pg::from_text_array(row.datum(6));
        const std::vector<Cell> types = pg::array_cells(row.datum(7));
        for (size_t i = 0; i < names.size(); i++)
            capture.columns.push_back({source_names.at(i), names[i], DatumGetObjectId(types.at(i).value)});
    }
    return captures;
}

// Every run asks, and most targets are not.
bool is_captured(Oid target)
{
    static constexpr OwnTable captured{"captured_table", nullptr, "target"};
    if (!OidIsValid(own_object(captured.name)))
        return false;
    const pg::ReadLatest latest;
    bool found = false;
    captured.scan(pg::FreshSnapshot(), target, OwnTable::all, [&](const pg::Record& /*row*/) { return found = true; });
    return found;
}

std::optional<Capture> only_one(std::vector<Capture> captures)
{
    return captures.empty() ? std::nullopt : std::optional(std::move(captures[0]));
}

} // namespace

pg::Strings Capture::source_key() const
{
    pg::Strings names;
    for (size_t i = 0; i < key_width; i++)
        names.push_back(columns[i].source_name);
    return names;
}

std::optional<Capture> load_capture(Oid target)
{
    if (!is_captured(target))
        return std::nullopt;
    return only_one(select_captures(SELECT_CAPTURES "WHERE target = $1", {pg::table_parameter(target)}));
}

std::optional<Capture> find_capture(const std::string& token)
{
    return only_one(select_captures(SELECT_CAPTURES "WHERE token = $1", {pg::text_parameter(token)}));
}

std::vector<Capture> all_captures()
{
    return select_captures(SELECT_CAPTURES "ORDER BY target", {});
}

void save_capture(const Capture& capture)
{
    pg::Strings source_names;
    pg::Strings names;
    std::vector<Cell> types;
    for (const CapturedColumn& column : capture.columns) {
        source_names.push_back(column.source_name);
        names.push_back(column.name);
        types.push_back(cell(ObjectIdGetDatum(column.type)));
    }
    const pg::ReadLatest latest;
    query("INSERT INTO scd2.captured_table VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (target) DO UPDATE "
          "SET (source, token, since, gap, source_columns, columns, types, key_width) = "
          "($2, $3, $4, $5, $6, $7, $8, $9)",
          {pg::table_parameter(capture.target),
           pg::table_parameter(capture.source),
           pg::text_parameter(capture.token),
           pg::time_parameter(capture.since),
           pg::boolean_parameter(capture.gap),
           {TEXTARRAYOID, cell(pg::text_array(source_names))},
           {TEXTARRAYOID, cell(pg::text_array(names))},
           {OIDARRAYOID, cell(pg::array_datum(types, OIDOID))},
           pg::bigint_parameter(static_cast<int64_t>(capture.key_width))});
}

void note_gap(Oid target)
{
    const pg::ReadLatest latest;
    query("UPDATE scd2.captured_table SET gap = true WHERE target = $1 AND NOT gap", {pg::table_parameter(target)});
}

void drop_capture(Oid target)
{
    const pg::ReadLatest latest;
    query("DELETE FROM scd2.captured_table WHERE target = $1", {pg::table_parameter(target)});
}

} // namespace scd2::store
