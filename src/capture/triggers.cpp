#include "capture/triggers.h"

#include "capture/source_table.h"
#include "pg/catalog.h"

namespace scd2::capture {

namespace {

constexpr std::string_view name_prefix = "scd2_capture_";
constexpr std::string_view truncate_suffix = "_truncate";
constexpr size_t token_length = 16;
constexpr int16 row_events = TRIGGER_TYPE_INSERT | TRIGGER_TYPE_UPDATE | TRIGGER_TYPE_DELETE;

std::string trigger_name(const std::string& token, bool for_rows)
{
    return std::string(name_prefix) + token + std::string(for_rows ? "" : truncate_suffix);
}

// SQL could not make one that always fires on a table that the caller does not own.
void add_trigger(Oid table, const std::string& token, bool for_rows, bool replicated)
{
    const std::string name = trigger_name(token, for_rows);
    const Oid function = pg::own_trigger_function("capture");
    pg::call([&] {
        auto* statement = makeNode(CreateTrigStmt);
        statement->trigname = pstrdup(name.c_str());
        statement->funcname = lappend(lappend(NIL, makeString(pstrdup("scd2"))), makeString(pstrdup("capture")));
        statement->row = for_rows;
        statement->timing = for_rows ? TRIGGER_TYPE_AFTER : TRIGGER_TYPE_BEFORE;
        statement->events = for_rows ? row_events : TRIGGER_TYPE_TRUNCATE;
        CreateTriggerFiringOn(statement, nullptr, table, InvalidOid, InvalidOid, InvalidOid, function, InvalidOid,
                              nullptr, false, false, replicated ? TRIGGER_FIRES_ALWAYS : TRIGGER_FIRES_ON_ORIGIN);
        CommandCounterIncrement();
    });
}

} // namespace

std::string new_token()
{
    std::array<char, token_length / 2> bytes{};
    if (!pg_strong_random(bytes.data(), bytes.size()))
        pg::refuse(ERRCODE_INTERNAL_ERROR, "could not generate a name for a trigger", "", "");
    std::string token(token_length, '0');
    hex_encode(bytes.data(), bytes.size(), token.data());
    return token;
}

std::string_view token_in(std::string_view trigger)
{
    const size_t end = name_prefix.size() + token_length;
    const bool ours = trigger.size() >= end && trigger.substr(0, name_prefix.size()) == name_prefix &&
                      (trigger.size() == end || trigger.substr(end) == truncate_suffix);
    return ours ? trigger.substr(name_prefix.size(), token_length) : std::string_view();
}

void add_triggers(const store::Capture& capture, bool replicated)
{
    add_trigger(capture.source, capture.token, true, replicated);
    for (const Oid leaf : leaves_of(capture.source))
        add_truncate_trigger(capture, leaf, replicated);
}

void add_truncate_trigger(const store::Capture& capture, Oid leaf, bool replicated)
{
    add_trigger(leaf, capture.token, false, replicated);
}

// A partition's row trigger goes with its parent's.
void remove_triggers(const std::string& token, Oid table)
{
    for (const pg::Record& found :
         pg::latest_query("SELECT oid FROM pg_trigger WHERE tgname IN ($1::name, $2::name) AND tgparentid = 0 "
                          "AND tgrelid = coalesce($3, tgrelid) ORDER BY tgname, tgrelid",
                          {pg::text_parameter(trigger_name(token, true)),
                           pg::text_parameter(trigger_name(token, false)), pg::table_parameter(table)})) {
        const ObjectAddress address{TriggerRelationId, found.oid(0), 0};
        pg::call([&] {
            performDeletion(&address, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
            CommandCounterIncrement();
        });
    }
}

bool awaits_restored_rows(const store::Capture& capture, Oid leaf)
{
    const std::string name = trigger_name(capture.token, false);
    return leaf != capture.source && !capture.gap &&
           !OidIsValid(pg::call([&] { return get_trigger_oid(leaf, name.c_str(), true); }));
}

bool has_triggers(const store::Capture& capture, bool replicated)
{
    const std::vector<Oid> leaves = leaves_of(capture.source);
    const std::vector<Oid> family = pg::family_of(capture.source);
    const auto count = [&](const std::vector<Oid>& tables, bool for_rows) {
        std::vector<Cell> cells;
        for (const Oid table : tables)
            cells.push_back(cell(ObjectIdGetDatum(table)));
        const int type = for_rows ? row_events | TRIGGER_TYPE_ROW : TRIGGER_TYPE_TRUNCATE | TRIGGER_TYPE_BEFORE;
        return pg::latest_query("SELECT FROM pg_trigger WHERE tgrelid = ANY ($1) AND tgname = $2::name AND tgfoid = $3 "
                                "AND tgtype = $4 AND tgqual IS NULL AND tgattr = '' AND NOT tgdeferrable "
                                "AND (tgenabled = 'A' OR (tgenabled = 'O' AND NOT $5))",
                                {{OIDARRAYOID, cell(pg::array_datum(cells, OIDOID))},
                                 pg::text_parameter(trigger_name(capture.token, for_rows)),
                                 {OIDOID, cell(ObjectIdGetDatum(pg::own_trigger_function("capture")))},
                                 pg::bigint_parameter(type),
                                 pg::boolean_parameter(replicated)})
            .size();
    };
    return !family.empty() && count(family, true) == family.size() &&
           (leaves.empty() || count(leaves, false) == leaves.size());
}

} // namespace scd2::capture
