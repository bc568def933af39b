#include "capture/source_table.h"

#include "value/width.h"

namespace scd2::capture {

namespace {

bool has_default_equality(const pg::Table& table, const pg::Index& index)
{
    const pg::OpenRelation tree(index.oid, AccessShareLock);
    for (size_t i = 0; i < index.keys.size(); i++) {
        const Oid type = table.find(index.keys[i])->type.base().oid;
        const TypeCacheEntry* usual = pg::call([&] { return lookup_type_cache(type, TYPECACHE_EQ_OPR); });
        if (!pg::call([&] { return op_in_opfamily(usual->eq_opr, tree->rd_opfamily[i]); }))
            return false;
    }
    return true;
}

} // namespace

bool table_exists(Oid table)
{
    return pg::kind_of(table) != '\0';
}

std::vector<Oid> leaves_of(Oid table)
{
    std::vector<Oid> tables = pg::family_of(table);
    tables.erase(
        std::remove_if(tables.begin(), tables.end(), [](Oid oid) { return pg::kind_of(oid) != RELKIND_RELATION; }),
        tables.end());
    return tables;
}

bool is_within(Oid table, Oid root)
{
    return table_exists(table) && (table == root || pg::call([&] {
                                       return get_rel_relispartition(table) &&
                                              list_member_oid(get_partition_ancestors(table), root);
                                   }));
}

void lock_family(Oid table, LOCKMODE mode)
{
    pg::call([&] { LockRelationOid(table, mode); });
    pg::family_of(table, mode);
}

void hold_writers(Oid source)
{
    if (OidIsValid(source))
        lock_family(source, ShareRowExclusiveLock);
}

std::optional<Oid> key_index(const pg::Table& table, const pg::Strings& key, Oid except)
{
    for (const pg::Index& index : table.indexes())
        if (index.oid != except && index.unique && !index.partial &&
            std::is_permutation(key.begin(), key.end(), index.keys.begin(), index.keys.end()) &&
            has_default_equality(table, index))
            return index.oid;
    return std::nullopt;
}

// Only the numbers of built-in types survive a dump.
Oid lasting_type(const pg::Type& type)
{
    const Oid plain = value::plain_type(type).oid;
    return plain < FirstGenbkiObjectId ? plain : InvalidOid;
}

bool has_drifted(const pg::Table& table, const store::Capture& capture)
{
    for (const store::CapturedColumn& captured : capture.columns)
        if (const pg::Column* column = table.find(captured.source_name);
            column == nullptr || lasting_type(column->type) != captured.type)
            return true;
    return !key_index(table, capture.source_key());
}

} // namespace scd2::capture
