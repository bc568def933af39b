#include "operate/removal.h"

#include "write/statements.h"

namespace scd2::operate {

namespace {

[[noreturn]] void refuse_referenced(const pg::Table& table, const std::string& verb, const std::string& fact,
                                    const std::string& detail)
{
    pg::refuse(
        ERRCODE_FOREIGN_KEY_VIOLATION,
        "cannot " + verb + " " + table.label() + ": a foreign key of " + fact + " points at versions that would go",
        detail,
        "Set the version column of those facts to NULL first, and fill it again afterwards with scd2.assign_keys.");
}

// Waits for the transactions that are pointing facts at the rows, and keeps out later ones.
void hold_off_facts(const definition::Locator& locator, pg::Rows& places, const pg::Table& fact)
{
    const pg::Table& table = locator.table();
    if (table.is_local()) {
        table.placement->run({"edit", places, true}, "SELECT FROM edit AS e, " + table.sql() + " AS t WHERE " +
                                                         locator.match_sql() + " FOR UPDATE OF t");
        return;
    }
    // A cluster cannot lock rows of several shards.
    pg::call([&] { LockRelationOid(fact.oid, ShareRowExclusiveLock); });
    fact.placement->lock(fact.oid);
}

// A foreign key that cascades or sets NULL would not stop the delete, but change the facts. It can refer to the table
// or to one of its partitions.
pg::Records acting_keys(const pg::Table& table)
{
    // With this lock, no foreign key can be added.
    pg::lock_family(table.oid, RowExclusiveLock);
    static auto* const plans = new pg::Plans; // never destroyed, since the server has shut down by then
    const pg::LatestSnapshot snapshot;
    return pg::Statement(
               "SELECT conrelid, conname::text, (SELECT string_agg(format('t.%I OPERATOR(%I.%s) f.%I', t.attname, "
               "n.nspname, "
               "o.oprname, f.attname), ' AND ') FROM unnest(confkey, conkey, conpfeqop) AS k (ours, theirs, equals) "
               "JOIN pg_attribute AS t ON (t.attrelid, t.attnum) = (confrelid, ours) "
               "JOIN pg_attribute AS f ON (f.attrelid, f.attnum) = (conrelid, theirs) "
               "JOIN pg_operator AS o ON o.oid = equals JOIN pg_namespace AS n ON n.oid = o.oprnamespace) "
               "|| CASE WHEN confrelid = $1 THEN '' ELSE "
               "format(' AND t.tableoid IN (SELECT relid FROM pg_partition_tree(%s::oid))', confrelid::oid) END "
               "FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 "
               "AND (confrelid = $1 OR confrelid IN (SELECT relid FROM pg_partition_tree($1))) "
               "AND (confdeltype NOT IN ('a', 'r') OR condeferrable)",
               {pg::table_parameter(table.oid)})
        .kept_in(plans)
        .fetch();
}

void check_acting_keys(const definition::Locator& locator, pg::Rows& places, const std::string& verb)
{
    const pg::Table& table = locator.table();
    for (const pg::Record& key : acting_keys(table)) {
        const pg::Table fact = pg::Table::read(key.oid(0));
        const std::string name = "Constraint " + pg::quoted(key.text(1));
        if (!pg::has_right(fact.oid, ACL_SELECT) || pg::hides_rows(fact.oid))
            refuse_referenced(table, verb, fact.label(),
                              name + " may refer to them, and you cannot read all its rows.");
        hold_off_facts(locator, places, fact);
        const pg::LatestSnapshot snapshot;
        if (table.placement->run({"edit", places}, "SELECT FROM edit AS e, " + table.sql() + " AS t, " + fact.sql() +
                                                       " AS f WHERE " + locator.match_sql() + " AND " + key.text(2) +
                                                       " LIMIT 1") > 0)
            refuse_referenced(table, verb, fact.label(), name + " refers to them.");
    }
}

} // namespace

void remove_versions(const definition::Locator& locator, pg::Rows& places, const std::string& verb)
{
    if (places.size() == 0)
        return;
    check_acting_keys(locator, places, verb);
    try {
        write::delete_rows(locator, places);
    } catch (const pg::Error& error) {
        const ErrorData* data = error.data();
        if (data->sqlerrcode != ERRCODE_FOREIGN_KEY_VIOLATION && data->sqlerrcode != ERRCODE_RESTRICT_VIOLATION)
            throw;
        refuse_referenced(locator.table(), verb,
                          data->table_name != nullptr ? pg::quoted(data->table_name) : "another table",
                          data->detail != nullptr ? data->detail : "");
    }
}

void find_places(const definition::Locator& locator, const std::string& where, const pg::Parameters& parameters,
                 pg::Rows& places)
{
    std::vector<Cell> place(locator.width());
    pg::Statement("SELECT " + locator.select_sql() + " FROM " + locator.table().sql() + " AS t WHERE " + where,
                  parameters)
        .run([&](TupleTableSlot* slot) {
            pg::call([&] { pg::load_cells(slot, place.data()); });
            places.add(place.data());
        });
}

void need_right(Oid table, AclMode right, const std::string& name)
{
    if (OidIsValid(table) && !pg::has_right(table, right))
        pg::refuse(ERRCODE_INSUFFICIENT_PRIVILEGE, "permission denied for table " + pg::table_label(table), "",
                   "This call needs " + name + " on it.");
}

void need_main_rights(const definition::Definition& definition)
{
    for (const AclMode right : {ACL_SELECT, ACL_INSERT, ACL_UPDATE, ACL_DELETE})
        need_right(definition.state.of_target().main, right, "SELECT, INSERT, UPDATE and DELETE");
}

void need_to_remove(const pg::Table& table, const std::string& verb)
{
    need_right(table.oid, ACL_DELETE, "DELETE");
    need_all_rows(table, verb);
}

void need_all_rows(const pg::Table& table, const std::string& verb)
{
    if (pg::hides_rows(table.oid))
        pg::refuse(ERRCODE_INSUFFICIENT_PRIVILEGE, "cannot " + verb + " " + table.label() + " under row security",
                   "It concerns rows that the table's policies may hide from you.",
                   "Call it as a role that the policies do not apply to.");
}

} // namespace scd2::operate
