#include "definition/locator.h"

#include "pg/spi.h"

namespace scd2::definition {

namespace {

// Of every level. Expressions are left out.
pg::Columns partition_keys(const pg::Table& table)
{
    pg::Columns columns;
    if (!table.exists() || table.kind != RELKIND_PARTITIONED_TABLE)
        return columns;
    for (const pg::Record& row :
         pg::fixed_query("SELECT DISTINCT attname::text FROM pg_partitioned_table "
                         "JOIN pg_attribute ON attrelid = partrelid AND attnum = ANY (partattrs) "
                         "WHERE $1 IN (SELECT pg_partition_ancestors(partrelid)) ORDER BY 1",
                         {pg::table_parameter(table.oid)}))
        if (const pg::Column* column = table.find(row.text(0));
            column != nullptr && column->exists() && !column->widened && value::Traits(column->type).sortable())
            columns.push_back(*column);
    return columns;
}

} // namespace

Locator::Locator(pg::Table table, value::Key key, bool nulls_match)
    : table_(std::move(table)), key_(std::move(key)), nulls_match_(nulls_match)
{
    if (!table_.is_local()) {
        types_ = pg::types_of(key_.columns());
        types_.push_back(pg::Type::of(BYTEAOID));
    } else {
        routing_ = partition_keys(table_);
        types_ = pg::types_of(routing_);
        types_.insert(types_.begin(), {pg::Type::of(OIDOID), pg::Type::of(TIDOID)});
    }
}

pg::Types Locator::types(const pg::Columns& columns) const
{
    pg::Types types = types_;
    for (const pg::Column& column : columns)
        types.push_back(column.type);
    return types;
}

std::string Locator::hash_sql() const
{
    pg::Strings columns;
    for (const pg::Column& column : table_.columns)
        if (column.exists() && !column.generated)
            columns.push_back("t." + column.sql());
    return "scd2.shard_hash(ROW(" + pg::join(columns) + "))";
}

std::string Locator::select_sql() const
{
    std::string sql;
    if (table_.is_local()) {
        for (size_t i = 0; i < routing_.size(); i++)
            sql += ", t." + routing_[i].sql() + " AS c" + std::to_string(i + 2);
        return "t.tableoid AS c0, t.ctid AS c1" + sql;
    }

    for (size_t i = 0; i < key_.size(); i++)
        sql += key_.columns()[i].value_sql("t.") + " AS c" + std::to_string(i) + ", ";
    return sql + hash_sql() + " AS c" + std::to_string(key_.size());
}

std::string Locator::match_sql() const
{
    // A write that has waited for another tests the newer row, and some releases leave out the first condition then.
    if (table_.is_local())
        return std::string("t.ctid = e.c1 AND tideq(t.ctid, e.c1)") +
               (table_.has_children ? " AND t.tableoid = e.c0" : "");
    // The hash covers the key, which is only here to lead to the row's server and through its index.
    std::string sql;
    for (size_t i = 0; i < key_.size(); i++)
        if (const pg::Column& column = key_.columns()[i]; !nulls_match_ || column.name == table_.placement->column())
            sql += key_.traits(i).bare_equal_sql("t." + column.sql(), "e.c" + std::to_string(i)) + " AND ";
    return sql + hash_sql() + " = e.c" + std::to_string(key_.size());
}

// Only an equality or IS NULL leads to a partition, so rows with NULLs in different columns need their own statements.
void Locator::each_group(pg::Rows& rows, const std::function<void(pg::Rows&, const std::string&)>& visit) const
{
    if (routing_.empty())
        return visit(rows, match_sql());

    pg::Types types;
    for (int i = 0; i < rows.description()->natts; i++)
        types.push_back(pg::Type::of(*TupleDescAttr(rows.description(), i)));
    std::map<std::vector<bool>, pg::Rows> groups;
    std::vector<bool> nulls(routing_.size());
    rows.rewind();
    while (const Cell* row = rows.next()) {
        pg::check_interrupts();
        for (size_t i = 0; i < nulls.size(); i++)
            nulls[i] = row[i + 2].isnull;
        groups.try_emplace(nulls, types).first->second.add(row);
    }

    for (auto& [pattern, group] : groups) {
        std::string match = match_sql();
        for (size_t i = 0; i < routing_.size(); i++) {
            const std::string column = "t." + routing_[i].sql();
            match += " AND " + (pattern[i]
                                    ? column + " IS NULL"
                                    : value::Traits(routing_[i].type).equal_sql(column, "e.c" + std::to_string(i + 2)));
        }
        visit(group, match);
    }
}

std::string Locator::same_key_sql(const std::string& a, const std::string& b) const
{
    if (table_.is_local())
        return key_.same_sql(a, b, nulls_match_);
    // A cluster joins rows where they lie only if it sees a plain equality of the columns that place them.
    pg::Strings parts;
    if (nulls_match_)
        parts.push_back(key_.same_sql(a, b, true));
    for (size_t i = 0; i < key_.size(); i++)
        if (const pg::Column& column = key_.columns()[i]; !nulls_match_ || column.name == table_.placement->column())
            parts.push_back(key_.traits(i).bare_equal_sql(a + "." + column.sql(), b + "." + column.sql()));
    return pg::join(parts, " AND ");
}

std::string Locator::identify(const Cell* place) const
{
    if (!table_.is_local())
        return pg::from_text(place[key_.size()].value);
    const Oid table = DatumGetObjectId(place[0].value);
    return std::string(DatumGetPointer(place[1].value), sizeof(ItemPointerData))
        .append(reinterpret_cast<const char*>(&table), sizeof table);
}

} // namespace scd2::definition
