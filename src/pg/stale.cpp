#include "pg/stale.h"

#include "pg/spi.h"

namespace scd2::pg {

namespace {

// Whether this transaction has truncated or rewritten it, which leaves only rows that it can see.
bool has_own_file(Relation relation)
{
#if PG_VERSION_NUM >= 160000
    return relation->rd_firstRelfilelocatorSubid != InvalidSubTransactionId;
#else
    return relation->rd_firstRelfilenodeSubid != InvalidSubTransactionId;
#endif
}

// A query sees the catalog by the snapshot, while an open relation shows it as it is now. The query gives two rows
// where this transaction has changed a row after another one did.
bool is_same_table(Relation relation)
{
    const auto* now = relation->rd_rel;
    const Records seen = fixed_query("SELECT relfilenode, relnamespace, relname::text FROM pg_class WHERE oid = $1",
                                     {table_parameter(relation->rd_id)});
    return !seen.empty() && std::all_of(seen.begin(), seen.end(), [&](const Record& then) {
        return (then.oid(0) == now->relfilenode || has_own_file(relation)) && then.oid(1) == now->relnamespace &&
               then.text(2) == NameStr(now->relname);
    });
}

bool has_same_children(Oid table)
{
    std::set<Oid> then;
    for (const Record& child :
         fixed_query("SELECT inhrelid FROM pg_inherits WHERE inhparent = $1", {table_parameter(table)}))
        then.insert(child.oid(0));
    const List* now = call([&] { return find_inheritance_children_extended(table, false, NoLock, nullptr, nullptr); });
    for (int i = 0; i < list_length(now); i++)
        if (then.erase(list_nth_oid(now, i)) == 0)
            return false;
    return then.empty();
}

} // namespace

void refuse_if_stale(Oid table)
{
    if (!IsolationUsesXactSnapshot() || ReadLatest::is_on())
        return;
    const OpenRelation relation(table, AccessShareLock);
    const char kind = relation->rd_rel->relkind;
    if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE && kind != RELKIND_MATVIEW)
        return;
    if (!is_same_table(relation.get()) || !has_same_children(table))
        refuse(ERRCODE_T_R_SERIALIZATION_FAILURE,
               "could not serialize access due to a concurrent change of table " + table_label(table),
               "It was truncated, rewritten, replaced or partitioned anew after this transaction's snapshot, which may "
               "miss its rows.",
               "Retry the transaction.");
}

void refuse_if_stale(const PlannedStmt* plan)
{
    for (int i = 0; plan != nullptr && i < list_length(plan->relationOids); i++)
        refuse_if_stale(list_nth_oid(plan->relationOids, i));
}

KnownPartitions::KnownPartitions(const Table& table) : table_(table), known_(read()) {}

std::set<Oid> KnownPartitions::read() const
{
    if (!table_.exists() || table_.kind != RELKIND_PARTITIONED_TABLE)
        return {};
    const std::vector<Oid> family = family_of(table_.oid, AccessShareLock);
    return {family.begin(), family.end()};
}

void KnownPartitions::refuse_if_rows_joined() const
{
    for (const Oid partition : read())
        if (known_.count(partition) == 0 && Table::read(partition).blocks() > 0)
            refuse(ERRCODE_T_R_SERIALIZATION_FAILURE,
                   "could not serialize access due to a concurrent change of table " + table_.label(),
                   "Partition " + table_label(partition) + " was attached with rows while the table was being read.",
                   "Retry the transaction.");
}

} // namespace scd2::pg
