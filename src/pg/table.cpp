#include "pg/table.h"

#include "pg/scope.h"

namespace scd2::pg {

std::string Column::value_sql(const std::string& prefix) const
{
    if (computed)
        return computed(prefix);
    return (exists() ? prefix + sql() : "NULL") + (exists() && !widened ? "" : "::" + type.declaration());
}

Strings names_of(const Columns& columns)
{
    Strings names;
    for (const Column& column : columns)
        names.push_back(column.name);
    return names;
}

Types types_of(const Columns& columns)
{
    Types types;
    for (const Column& column : columns)
        types.push_back(column.type);
    return types;
}

const Column* find_column(const Columns& columns, const std::string& name)
{
    const auto found = std::find_if(columns.begin(), columns.end(), [&](const Column& c) { return c.name == name; });
    return found == columns.end() ? nullptr : &*found;
}

std::string column_list(const Columns& columns, const std::string& prefix)
{
    return join(columns, [&](const Column& column) { return prefix + column.sql(); });
}

Table Table::read(Oid oid)
{
    const OpenRelation relation(oid, AccessShareLock);
    Table table;
    table.oid = oid;
    table.schema = call([&] { return get_namespace_name_or_temp(RelationGetNamespace(relation.get())); });
    table.name = RelationGetRelationName(relation.get());
    table.kind = relation->rd_rel->relkind;
    table.has_children = relation->rd_rel->relhassubclass || table.kind == RELKIND_PARTITIONED_TABLE;
    table.mostly_vacuumed = relation->rd_rel->relallvisible > relation->rd_rel->relpages / 4 * 3;
    table.placement = cluster().placement_of(oid);
    for (int i = 0; i < relation->rd_att->natts; i++) {
        const auto& attribute = *TupleDescAttr(relation->rd_att, i);
        const bool identity = attribute.attidentity != '\0';
        if (!attribute.attisdropped)
            table.columns.push_back({NameStr(attribute.attname), Type::of(attribute), attribute.attnum,
                                     attribute.attnotnull, attribute.atthasdef || identity, identity,
                                     attribute.attgenerated != '\0'});
    }
    return table;
}

BlockNumber Table::blocks() const
{
    uint64_t sum = 0;
    for (const Oid member : has_children ? family_of(oid, AccessShareLock) : std::vector{oid}) {
        const OpenRelation relation(member, NoLock);
        if (RELKIND_HAS_STORAGE(relation->rd_rel->relkind))
            sum += call([&] { return RelationGetNumberOfBlocks(relation.get()); });
    }
    return static_cast<BlockNumber>(std::min<uint64_t>(sum, MaxBlockNumber));
}

std::string Table::label() const
{
    return exists() ? table_label(oid) : quoted(name);
}

std::vector<Index> Table::indexes() const
{
    std::vector<Index> found;
    if (!exists())
        return found;
    const OpenRelation relation(oid, NoLock);
    const List* oids = call([&] { return RelationGetIndexList(relation.get()); });
    for (int i = 0; i < list_length(oids); i++) {
        const OpenRelation index(list_nth_oid(oids, i), AccessShareLock);
        const auto* form = index->rd_index;
        if (!form->indisvalid || index->rd_rel->relam != BTREE_AM_OID)
            continue;
        Index& entry = found.emplace_back();
        entry.oid = form->indexrelid;
        entry.primary = form->indisprimary;
        entry.unique = form->indisunique;
        entry.partial = call([&] { return RelationGetIndexPredicate(index.get()); }) != NIL;
        const int16* numbers = form->indkey.values;
        for (int k = 0; k < form->indnatts; k++) {
            const auto column =
                std::find_if(columns.begin(), columns.end(), [&](const Column& c) { return c.number == numbers[k]; });
            const bool usable = column != columns.end() && column->exists() &&
                                (k >= form->indnkeyatts || index->rd_indcollation[k] == column->type.collation);
            (k < form->indnkeyatts ? entry.keys : entry.included).push_back(usable ? column->name : "");
        }
    }
    return found;
}

Strings Table::primary_key() const
{
    for (const Index& index : indexes())
        if (index.primary)
            return index.keys;
    return {};
}

RangeVar* parse_table_name(const std::string& text)
{
    return call([&]() -> RangeVar* {
        List* parts = NIL;
        if (!SplitIdentifierString(pstrdup(text.c_str()), '.', &parts) || parts == NIL || list_length(parts) > 3)
            return nullptr;
        List* names = NIL;
        for (int i = 0; i < list_length(parts); i++) {
            auto* part = static_cast<char*>(list_nth(parts, i));
            if (*part == '\0')
                return nullptr;
            names = lappend(names, makeString(part));
        }
        return makeRangeVarFromNameList(names);
    });
}

RangeVar* table_name(const std::string& text, const std::string& what)
{
    RangeVar* name = parse_table_name(text);
    if (name == nullptr)
        refuse(ERRCODE_INVALID_NAME, what + " " + quoted(text) + " is not a table name", "",
               R"(Write it as in SQL, with double quotes around a name that has spaces or capitals: '"My Table"'.)");
    return name;
}

Oid find_table(const RangeVar* name)
{
    return call([&] {
        AcceptInvalidationMessages();
        return RangeVarGetRelid(name, NoLock, true);
    });
}

Table planned_table(RangeVar* name)
{
    Table table;
    table.name = name->relname;
    if (name->schemaname != nullptr && strcmp(name->schemaname, "pg_temp") == 0)
        table.schema = "pg_temp";
    else if (name->schemaname != nullptr &&
             !OidIsValid(call([&] { return get_namespace_oid(name->schemaname, true); })))
        refuse(ERRCODE_UNDEFINED_SCHEMA, "schema " + quoted(name->schemaname) + " does not exist", "",
               "Create the schema first: scd2 creates only the table.");
    else
        table.schema = call([&] { return get_namespace_name_or_temp(RangeVarGetCreationNamespace(name)); });
    return table;
}

std::string qualified_name(Oid table)
{
    return call([&]() -> const char* {
        const char* name = get_rel_name(table);
        return name == nullptr ? ""
                               : quote_qualified_identifier(get_namespace_name_or_temp(get_rel_namespace(table)), name);
    });
}

std::vector<Oid> tables_of(List* queries)
{
    List* tables = NIL;
    List* others = NIL;
    bool secured = false;
    call([&] { extract_query_dependencies(reinterpret_cast<Node*>(queries), &tables, &others, &secured); });
    std::vector<Oid> oids(list_length(tables));
    for (int i = 0; i < list_length(tables); i++)
        oids[i] = list_nth_oid(tables, i);
    return oids;
}

std::string table_label(Oid table)
{
    return quoted(call([&]() -> const char* {
        const char* name = get_rel_name(table);
        if (name == nullptr)
            return "?";
        return RelationIsVisible(table) ? name
                                        : psprintf("%s.%s", get_namespace_name_or_temp(get_rel_namespace(table)), name);
    }));
}

std::vector<Oid> family_of(Oid table, LOCKMODE mode)
{
    const List* family = kind_of(table) != '\0' ? call([&] { return find_all_inheritors(table, mode, nullptr); }) : NIL;
    std::vector<Oid> oids(list_length(family));
    for (int i = 0; i < list_length(family); i++)
        oids[i] = list_nth_oid(family, i);
    return oids;
}

void lock_family(Oid table, LOCKMODE mode)
{
    call([&] { LockRelationOid(table, mode); });
    family_of(table, mode);
}

bool has_right(Oid table, AclMode right)
{
    return call([&] { return pg_class_aclcheck(table, GetUserId(), right); }) == ACLCHECK_OK;
}

Oid table_owner(Oid table)
{
    return call([&] {
        HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(table));
        if (row == nullptr)
            elog(ERROR, "table %u is gone", table);
        const Oid owner = reinterpret_cast<Form_pg_class>(GETSTRUCT(row))->relowner;
        ReleaseSysCache(row);
        return owner;
    });
}

char kind_of(Oid table)
{
    return call([&] { return get_rel_relkind(table); });
}

bool owns(Oid table)
{
#if PG_VERSION_NUM >= 160000
    return call([&] { return object_ownercheck(RelationRelationId, table, GetUserId()); });
#else
    return call([&] { return pg_class_ownercheck(table, GetUserId()); });
#endif
}

bool hides_rows(Oid table)
{
    return call([&] { return check_enable_rls(table, InvalidOid, true); }) == RLS_ENABLED;
}

} // namespace scd2::pg
