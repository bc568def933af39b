#include "facts/references.h"

#include "pg/statement.h"
#include "value/list.h"

namespace scd2::facts {

using definition::Role;

namespace {

constexpr const char* list_hint = R"(Write it like 'sales.customer_version, archive."Old Sales".customer_version'.)";

std::string fact_sql(const Reference& reference)
{
    return (reference.only ? "ONLY " : "") + reference.table.sql() + " AS f";
}

// The parts of a dotted name, as SQL would read them. Empty for any other text.
pg::Strings name_parts(std::string text)
{
    List* parts = NIL;
    if (!pg::call([&] { return SplitIdentifierString(text.data(), '.', &parts); }))
        return {};
    pg::Strings names;
    for (int i = 0; i < list_length(parts); i++)
        names.emplace_back(static_cast<const char*>(list_nth(parts, i)));
    return names;
}

// Whether a version that stays keeps its value in the column.
bool is_lasting(const definition::Shape& shape, const std::string& name)
{
    const std::optional<size_t> position = shape.find(name);
    if (!position)
        return !shape.locator.table().find(name)->generated;
    for (const Role role :
         {Role::VersionId, Role::VersionHash, Role::EntityId, Role::ValidFrom, Role::StartCopy, Role::FirstHash})
        if (shape.has(role) && shape.position(role) == *position)
            return true;
    using timeline::Behaviour;
    const std::vector<size_t> fields = shape.fields({Behaviour::Key, Behaviour::Tracked, Behaviour::Carried});
    return std::find(fields.begin(), fields.end(), *position) != fields.end();
}

} // namespace

std::vector<Reference> foreign_keys(const pg::Table& target)
{
    const pg::LatestSnapshot snapshot;
    const pg::Records keys =
        pg::Statement(
            "SELECT conrelid, conname::text, k.theirs, k.ours, k.match || CASE WHEN confrelid = $1 THEN '' ELSE "
            "format(' AND t.tableoid IN (SELECT relid FROM pg_partition_tree(%s::oid))', confrelid::oid) END "
            "FROM pg_constraint, LATERAL (SELECT array_agg(f.attname::text ORDER BY number) AS theirs, "
            "array_agg(t.attname::text ORDER BY number) AS ours, "
            "string_agg(format('t.%I OPERATOR(%I.%s) f.%I', t.attname, n.nspname, o.oprname, f.attname), ' AND ') "
            "AS match FROM unnest(confkey, conkey, conpfeqop) WITH ORDINALITY AS k (ours, theirs, equals, number) "
            "JOIN pg_attribute AS t ON (t.attrelid, t.attnum) = (confrelid, ours) "
            "JOIN pg_attribute AS f ON (f.attrelid, f.attnum) = (conrelid, theirs) "
            "JOIN pg_operator AS o ON o.oid = equals JOIN pg_namespace AS n ON n.oid = o.oprnamespace) AS k "
            "WHERE contype = 'f' AND conparentid = 0 "
            "AND (confrelid = $1 OR confrelid IN (SELECT relid FROM pg_partition_tree($1))) ORDER BY 1, 2",
            {pg::table_parameter(target.oid)})
            .fetch();
    std::vector<Reference> references;
    for (const pg::Record& key : keys) {
        pg::Table table = pg::Table::read(key.oid(0));
        const bool only = table.kind != RELKIND_PARTITIONED_TABLE;
        references.push_back({std::move(table), only, pg::from_text_array(key.datum(2)),
                              pg::from_text_array(key.datum(3)), key.text(4), key.text(1)});
    }
    return references;
}

References::References(const definition::Shape& shape, const std::optional<std::string>& listed, bool hold)
    : shape_(shape), target_(shape.locator.table())
{
    // The target's lock must also keep new foreign keys out, and ShareRowExclusiveLock does.
    for (Reference& key : foreign_keys(target_))
        if (std::none_of(all_.begin(), all_.end(), [&](const Reference& other) {
                return other.table.oid == key.table.oid && other.match == key.match;
            }))
            all_.push_back(std::move(key));

    const value::NameList names = value::split_quoted(listed.value_or(""));
    if (names.fault != nullptr)
        pg::refuse(ERRCODE_INVALID_PARAMETER_VALUE,
                   "facts is not a list of columns: " + pg::quoted(listed.value_or("")), names.fault, list_hint);
    for (const std::string& name : names.names)
        add_listed(name);

    for (const Reference& reference : all_)
        check(reference);
    for (const Reference& reference : all_)
        if (const Oid table = reference.table.oid; hold)
            pg::lock_family(table, ShareRowExclusiveLock);
}

void References::add_listed(const std::string& name)
{
    pg::Strings parts = name_parts(name);
    if (parts.size() < 2 || parts.size() > 3)
        pg::refuse(ERRCODE_INVALID_PARAMETER_VALUE, pg::quoted(name) + " in facts is not a table and a column", "",
                   list_hint);
    const Role role = shape_.has(Role::VersionId) ? Role::VersionId : Role::VersionHash;
    if (!shape_.has(role))
        pg::refuse(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                   "table " + target_.label() + " has no version_id or version_hash for facts to point at", "",
                   "Give the facts a foreign key to the columns that they hold, and compact will find them. Facts "
                   "that join by key and time need no change.");
    const std::string column_name = parts.back();
    parts.pop_back();
    const std::string table_name = pg::join(parts, pg::identifier, ".");
    const Oid oid = pg::find_table(pg::table_name(table_name, "facts"));
    if (!OidIsValid(oid))
        pg::refuse(ERRCODE_UNDEFINED_TABLE, "fact table " + pg::quoted(pg::join(parts, ".")) + " does not exist", "",
                   list_hint);
    const pg::Table table = pg::Table::read(oid);
    if (table.kind != RELKIND_RELATION && table.kind != RELKIND_PARTITIONED_TABLE)
        pg::refuse(ERRCODE_WRONG_OBJECT_TYPE, table.label() + " in facts is not a table", "",
                   "Name the table that holds the facts.");
    const pg::Column* column = table.find(column_name);
    if (column == nullptr)
        pg::refuse(ERRCODE_UNDEFINED_COLUMN,
                   "fact table " + table.label() + " has no column " + pg::quoted(column_name), "",
                   "Name the column that holds the version_id.");

    const pg::Column& id = shape_.layout.column(role);
    const Oid theirs = column->type.base().oid;
    const bool numbers = id.type.is_integer() && (column->type.is_integer() || theirs == NUMERICOID);
    const auto is_text = [](Oid type) { return type == TEXTOID || type == VARCHAROID; };
    if (!numbers && theirs != id.type.base().oid && !(is_text(theirs) && is_text(id.type.base().oid)))
        pg::refuse(ERRCODE_DATATYPE_MISMATCH,
                   "column " + pg::quoted(column_name) + " of " + table.label() + " is of type " + column->type.name(),
                   "Column " + pg::quoted(id.name) + " of " + target_.label() + " is of type " + id.type.name() + ".",
                   "Name the column that holds the version_id.");
    const std::string match =
        numbers ? "t." + id.sql() + " = f." + column->sql()
                : shape_.traits[shape_.position(role)].equal_sql("t." + id.sql(), "f." + column->sql());
    const Reference reference{table, false, {column_name}, {id.name}, match, ""};
    all_.erase(std::remove_if(all_.begin(), all_.end(),
                              [&](const Reference& other) {
                                  return other.table.oid == oid && other.theirs == reference.theirs &&
                                         other.ours == reference.ours;
                              }),
               all_.end());
    all_.push_back(reference);
}

void References::check(const Reference& reference) const
{
    const pg::Table& table = reference.table;
    const std::string message =
        "cannot move the facts in " + table.label() + " to other versions of " + target_.label();
    if (table.oid == target_.oid)
        pg::refuse(ERRCODE_FEATURE_NOT_SUPPORTED, message, "The table's versions point at each other.",
                   "Keep those links in a table of their own.");
    if (!table.is_local())
        pg::refuse(ERRCODE_FEATURE_NOT_SUPPORTED, message, "Its rows lie on other servers.",
                   "Leave it out of facts, and run scd2.assign_keys on it afterwards.");
    for (const std::string& name : reference.ours)
        if (!is_lasting(shape_, name))
            pg::refuse(ERRCODE_FEATURE_NOT_SUPPORTED, message,
                       "Constraint " + pg::quoted(reference.through) + " refers to column " + pg::quoted(name) +
                           ", which changes in the versions that stay.",
                       "Let the facts refer to the version_id, or to the key and the start.");
    if (!pg::has_right(table.oid, ACL_SELECT) || !pg::has_right(table.oid, ACL_UPDATE))
        pg::refuse(ERRCODE_INSUFFICIENT_PRIVILEGE, "permission denied for table " + table.label(),
                   "Its rows point at versions of " + target_.label() + ".",
                   "This call needs SELECT and UPDATE on it.");
    if (pg::hides_rows(table.oid))
        pg::refuse(ERRCODE_INSUFFICIENT_PRIVILEGE, message, "Its policies may hide some of them from you.",
                   "Call it as a role that the policies do not apply to.");
}

void References::each_referenced(const std::string& where, const std::function<void(const Cell* place)>& visit) const
{
    std::vector<Cell> place(shape_.locator.width());
    const pg::LatestSnapshot snapshot;
    for (const Reference& reference : all_)
        pg::Statement("SELECT " + shape_.locator.select_sql() + " FROM " + target_.sql() + " AS t WHERE " + where +
                      " AND EXISTS (SELECT FROM " + fact_sql(reference) + " WHERE " + reference.match + ")")
            .run([&](TupleTableSlot* slot) {
                pg::call([&] { pg::load_cells(slot, place.data()); });
                visit(place.data());
            });
}

int64_t References::count(pg::Rows& moves) const
{
    const pg::LatestSnapshot snapshot;
    int64_t count = 0;
    for (const Reference& reference : all_)
        count += pg::Statement("SELECT count(*) FROM move AS e, " + target_.sql() + " AS t, " + fact_sql(reference) +
                               " WHERE " + shape_.locator.match_sql() + " AND " + reference.match)
                     .with("move", moves)
                     .fetch()[0]
                     .bigint(0);
    return count;
}

int64_t References::move(pg::Rows& moves) const
{
    const pg::LatestSnapshot snapshot;
    const int64_t expected = count(moves);
    for (const Reference& reference : all_) {
        pg::Strings assignments;
        for (size_t i = 0; i < reference.theirs.size(); i++)
            assignments.push_back(pg::identifier(reference.theirs[i]) + " = heir." + pg::identifier(reference.ours[i]));
        pg::Statement("UPDATE " + fact_sql(reference) + " SET " + pg::join(assignments) + " FROM move AS e, " +
                      target_.sql() + " AS t, " + target_.sql() + " AS heir WHERE " + shape_.locator.match_sql() +
                      " AND heir.tableoid = e.c2 AND heir.ctid = e.c3 AND " + reference.match)
            .with("move", moves)
            .run();
    }
    // No foreign key would notice a listed fact that is left behind.
    if (const int64_t left = expected > 0 ? count(moves) : 0; left > 0)
        pg::refuse(ERRCODE_TRIGGERED_DATA_CHANGE_VIOLATION,
                   "could move only " + std::to_string(expected - left) + " of " + std::to_string(expected) +
                       " facts to other versions of " + target_.label(),
                   "A trigger or a rule skipped or changed the others.",
                   "Let the triggers of the fact tables pass a change of the version column.");
    return expected;
}

} // namespace scd2::facts
