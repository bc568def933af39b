#include "pg/scans.h"

namespace scd2::pg {

bool is_readable_heap(Relation table)
{
    return table->rd_tableam == GetHeapamTableAmRoutine() && RelationIsScannable(table) &&
           !RELATION_IS_OTHER_TEMP(table);
}

bool has_virtual_columns(Relation table)
{
    for (int i = 0; i < table->rd_att->natts; i++)
        if (TupleDescAttr(table->rd_att, i)->attgenerated == 'v')
            return true;
    return false;
}

TableScanDesc begin_scan(Relation table)
{
    return table_beginscan_strat(table, GetActiveSnapshot(), 0, nullptr, true, false);
}

TableScanDesc begin_scan(Relation table, ParallelTableScanDesc shared)
{
#if PG_VERSION_NUM >= 190000
    return table_beginscan_parallel(table, shared, 0);
#else
    return table_beginscan_parallel(table, shared);
#endif
}

IndexScanDesc begin_index_scan(Relation table, Relation index, Snapshot snapshot, int keys)
{
#if PG_VERSION_NUM >= 190000
    return index_beginscan(table, index, snapshot, nullptr, keys, 0, 0);
#elif PG_VERSION_NUM >= 180000
    return index_beginscan(table, index, snapshot, nullptr, keys, 0);
#else
    return index_beginscan(table, index, snapshot, keys, 0);
#endif
}

} // namespace scd2::pg
