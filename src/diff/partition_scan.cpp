#include "diff/partition_scan.h"

#include "pg/audit.h"
#include "pg/partitions.h"
#include "pg/scans.h"

namespace scd2::diff {

namespace {

// On average. Past this, an index or the executor's own scan makes up for its planning.
constexpr size_t most_pages_of_partition = 8;

} // namespace

std::unique_ptr<PartitionScan> PartitionScan::of(const pg::Table& table, pg::Statement& statement)
{
    const std::optional<pg::Partitions> partitions = pg::Partitions::of(table);
    if (!partitions || partitions->is_plain() || pg::hides_rows(table.oid) || !pg::has_right(table.oid, ACL_SELECT))
        return nullptr;

    size_t pages = 0;
    double rows = 0;
    for (const Oid oid : partitions->leaves()) {
        pg::check_interrupts();
        const pg::OpenRelation leaf(oid, AccessShareLock);
        if (!pg::is_readable_heap(leaf.get()) || pg::has_virtual_columns(leaf.get()))
            return nullptr;
        pages += pg::call([&] { return RelationGetNumberOfBlocks(leaf.get()); });
        rows += std::max(0.0F, leaf->rd_rel->reltuples);
        if (pages > most_pages_of_partition * partitions->leaves().size())
            return nullptr;
    }
    return std::unique_ptr<PartitionScan>(new PartitionScan(table, partitions->leaves(), rows, *statement.analyse()));
}

PartitionScan::PartitionScan(const pg::Table& table, std::vector<Oid> leaves, double expected_rows, const Query& query)
    : table_(table), leaves_(std::move(leaves)), expected_rows_(expected_rows)
{
    const pg::OpenRelation relation(table.oid, NoLock);
    pg::call([&] {
        selector_.emplace(Selection::expressions_of(query), relation.get());
        row_ = MakeSingleTupleTableSlot(CreateTupleDescCopy(relation->rd_att), &TTSOpsVirtual);
    });
}

// Raises.
TupleTableSlot* PartitionScan::as_table_row(TupleTableSlot* stored, const std::vector<int>& places) const
{
    slot_getallattrs(stored);
    ExecClearTuple(row_);
    for (size_t i = 0; i < places.size(); i++) {
        row_->tts_isnull[i] = places[i] < 0 || stored->tts_isnull[places[i]];
        row_->tts_values[i] = row_->tts_isnull[i] ? 0 : stored->tts_values[places[i]];
    }
    return ExecStoreVirtualTuple(row_);
}

void PartitionScan::run(const Visit& visit) const
{
    pg::declare_read(table_, table_.columns);
    const pg::StatementSnapshot snapshot;
    const pg::OpenRelation table(table_.oid, NoLock);
    const pg::Arena scan_memory;
    for (const Oid oid : leaves_) {
        const pg::OpenRelation leaf(oid, NoLock);
        const std::vector<int> places = pg::places_in(leaf.get(), table.get());
        TupleTableSlot* stored = nullptr;
        TableScanDesc scan = nullptr;
        {
            const pg::Within within(scan_memory);
            stored = pg::call([&] { return table_slot_create(leaf.get(), nullptr); });
            scan = pg::call([&] { return pg::begin_scan(leaf.get()); });
        }
        while (const TupleTableSlot* selected = pg::call([&]() -> TupleTableSlot* {
                   while (table_scan_getnextslot(scan, ForwardScanDirection, stored))
                       if (TupleTableSlot* row = as_table_row(stored, places); selector_->passes(row))
                           return selector_->columns_of(row);
                   return nullptr;
               }))
            visit(selected->tts_values, selected->tts_isnull);
        pg::call([&] {
            ExecDropSingleTupleTableSlot(stored);
            table_endscan(scan);
        });
    }
}

} // namespace scd2::diff
