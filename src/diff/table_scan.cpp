#include "diff/table_scan.h"

#include "pg/audit.h"
#include "pg/scans.h"

namespace scd2::diff {

namespace {

enum : uint64 { task_key = 1, columns_key, scan_key, selection_key, first_queue_key };

struct Assignment {
    Oid table;
    size_t width;
    size_t time_position;
    TimeCheck time_check;
};

constexpr size_t least_queue_bytes = 65536;

int workers_for(Relation relation)
{
    if (!IsUnderPostmaster || IsInParallelMode() || RelationUsesLocalBuffers(relation))
        return 0;
    return pg::call([&] {
        auto* planned = makeNode(RelOptInfo);
        planned->reloptkind = RELOPT_BASEREL;
        planned->rel_parallel_workers = RelationGetParallelWorkers(relation, -1);
        return compute_parallel_worker(planned, RelationGetNumberOfBlocks(relation), -1,
                                       max_parallel_workers_per_gather);
    });
}

// Whether reading the table directly gives what SELECT would, and is allowed.
bool can_read(const pg::Table& table)
{
    if ((table.kind != RELKIND_RELATION && table.kind != RELKIND_MATVIEW) || table.has_children || !table.is_local() ||
        !pg::has_right(table.oid, ACL_SELECT) || pg::hides_rows(table.oid))
        return false;
    const pg::OpenRelation relation(table.oid, AccessShareLock);
    return pg::is_readable_heap(relation.get()) && !pg::has_virtual_columns(relation.get());
}

bool is_worth_sharing(const Selection& selection)
{
    const pg::OpenRelation relation(selection.table.oid, AccessShareLock);
    return selection.table.is_local() && pg::is_readable_heap(relation.get()) && workers_for(relation.get()) > 0;
}

// Raises.
void share(shm_toc* contents, uint64 key, const void* data, size_t size)
{
    shm_toc_insert(contents, key, memcpy(shm_toc_allocate(contents, size), data, size));
}

} // namespace

std::unique_ptr<TableScan> TableScan::of_table(const definition::Source& source, std::vector<HashedColumn> columns)
{
    if (!source.table() || !can_read(*source.table()))
        return nullptr;
    const pg::Table& table = *source.table();
    pg::declare_read(table, table.columns);
    return std::unique_ptr<TableScan>(new TableScan(table, nullptr, std::move(columns)));
}

std::unique_ptr<TableScan> TableScan::of_selection(const definition::Source& source, std::vector<HashedColumn> columns)
{
    const std::optional<Selection> selection = Selection::of(source);
    if (!selection || !is_worth_sharing(*selection))
        return nullptr;
    // This checks the rights on all that the source names.
    source.filtered(pg::call([] { return makeBoolConst(false, false); }))->run();
    return std::unique_ptr<TableScan>(new TableScan(selection->table, selection->expressions, std::move(columns)));
}

TableScan::TableScan(pg::Table table, const List* selection, std::vector<HashedColumn> columns)
    : table_(std::move(table)), relation_(table_.oid, AccessShareLock), hashing_{std::move(columns), 0, {}, selection}
{
    if (selection != nullptr)
        pg::call([&] { selector_.emplace(selection, relation_.get()); });
    for (HashedColumn& column : hashing_.columns)
        column.position = place_of(column.position);
    TupleDesc description = pg::describe(pg::types_of(table_.columns));
    pg::call([&] {
        stored_ = table_slot_create(relation_.get(), nullptr);
        fetched_ = MakeSingleTupleTableSlot(description, &TTSOpsVirtual);
    });
}

TableScan::~TableScan()
{
    pg::release([&] {
        ExecDropSingleTupleTableSlot(stored_);
        if (serial_scan_ != nullptr)
            table_endscan(serial_scan_);
    });
}

size_t TableScan::place_of(size_t position) const
{
    return selector_ ? position : table_.columns[position].number - 1;
}

void TableScan::check_time(size_t position, TimeCheck check)
{
    hashing_.time_position = place_of(position);
    hashing_.time_check = check;
}

bool TableScan::casts_most_rows() const
{
    return std::none_of(hashing_.columns.begin(), hashing_.columns.end(),
                        [](const HashedColumn& column) { return column.cast; }) ||
           BlockHasher(relation_.get(), hashing_, nullptr).casts_most_rows();
}

void TableScan::start_workers(size_t queue_bytes)
{
    const int workers = workers_for(relation_.get());
    if (workers == 0)
        return;
    const size_t size = MAXALIGN(std::max(least_queue_bytes, queue_bytes / workers));
    queues_.resize(workers);
    pg::call([&] {
        EnterParallelMode();
        parallel_ = CreateParallelContext("$libdir/scd2", "scd2_hash_for_leader", workers);
        const size_t scan_size = table_parallelscan_estimate(relation_.get(), GetActiveSnapshot());
        const size_t columns_size = hashing_.columns.size() * sizeof(HashedColumn);
        const char* selection = nodeToString(hashing_.selection);
        const size_t selection_size = strlen(selection) + 1;
        for (const size_t chunk : {sizeof(Assignment), columns_size, scan_size, selection_size})
            shm_toc_estimate_chunk(&parallel_->estimator, chunk);
        for (int i = 0; i < workers; i++)
            shm_toc_estimate_chunk(&parallel_->estimator, size);
        shm_toc_estimate_keys(&parallel_->estimator, 4 + workers);
        InitializeParallelDSM(parallel_);

        const Assignment task{table_.oid, hashing_.columns.size(), hashing_.time_position, hashing_.time_check};
        share(parallel_->toc, task_key, &task, sizeof task);
        share(parallel_->toc, columns_key, hashing_.columns.data(), columns_size);
        share(parallel_->toc, selection_key, selection, selection_size);
        shared_scan_ = static_cast<ParallelTableScanDesc>(shm_toc_allocate(parallel_->toc, scan_size));
        table_parallelscan_initialize(relation_.get(), shared_scan_, GetActiveSnapshot());
        shm_toc_insert(parallel_->toc, scan_key, shared_scan_);
        // Without shared memory the server takes the number of workers down to none.
        for (int i = 0; i < parallel_->nworkers; i++) {
            shm_mq* queue = shm_mq_create(shm_toc_allocate(parallel_->toc, size), size);
            shm_mq_set_receiver(queue, MyProc);
            shm_toc_insert(parallel_->toc, first_queue_key + i, queue);
            queues_[i] = shm_mq_attach(queue, parallel_->seg, nullptr);
        }

        LaunchParallelWorkers(parallel_);
        for (int i = 0; i < parallel_->nworkers_launched; i++)
            shm_mq_set_handle(queues_[i], parallel_->worker[i].bgwhandle);
        elog(DEBUG1, "scd2 launched %d parallel workers", parallel_->nworkers_launched);
    });
    queues_.resize(parallel_->nworkers_launched);
}

// Takes what the workers have sent, and returns whether there was anything.
bool TableScan::drain(const Take& take)
{
    bool any = false;
    for (size_t i = 0; i < queues_.size();) {
        Size size = 0;
        void* data = nullptr;
        const shm_mq_result result = pg::call([&] { return shm_mq_receive(queues_[i], &size, &data, true); });
        any |= result != SHM_MQ_WOULD_BLOCK;
        if (result == SHM_MQ_SUCCESS)
            take(static_cast<const Entry*>(data), size / sizeof(Entry));
        else if (result == SHM_MQ_DETACHED)
            queues_.erase(queues_.begin() + static_cast<ptrdiff_t>(i));
        else
            i++;
        pg::check_interrupts();
    }
    return any;
}

void TableScan::run(const Take& take)
{
    if (queues_.empty() || parallel_leader_participation) {
        BlockHasher hasher(relation_.get(), hashing_, shared_scan_);
        while (const size_t count = hasher.next()) {
            take(hasher.entries(), count);
            drain(take);
        }
    }
    while (!queues_.empty())
        if (!drain(take))
            pg::call([] {
                WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH, 0, PG_WAIT_EXTENSION);
                ResetLatch(MyLatch);
            });

    // A worker that failed has detached too, and this raises its error.
    if (parallel_ != nullptr)
        pg::call([&] {
            WaitForParallelWorkersToFinish(parallel_);
            DestroyParallelContext(parallel_);
            ExitParallelMode();
        });
}

// Raises.
TupleTableSlot* TableScan::show_stored()
{
    if (selector_)
        return selector_->columns_of(stored_);
    slot_getallattrs(stored_);
    ExecClearTuple(fetched_);
    for (size_t i = 0; i < table_.columns.size(); i++) {
        fetched_->tts_values[i] = stored_->tts_values[table_.columns[i].number - 1];
        fetched_->tts_isnull[i] = stored_->tts_isnull[table_.columns[i].number - 1];
    }
    return ExecStoreVirtualTuple(fetched_);
}

TupleTableSlot* TableScan::fetch(uint64_t row)
{
    return pg::call([&] {
        ItemPointerData tid;
        ItemPointerSet(&tid, static_cast<BlockNumber>(row >> 16), static_cast<OffsetNumber>(row & 0xffff));
        if (!table_tuple_fetch_row_version(relation_.get(), &tid, GetActiveSnapshot(), stored_))
            elog(ERROR, "scd2 could not fetch a source row again");
        return show_stored();
    });
}

TupleTableSlot* TableScan::next_row()
{
    const pg::Within within(stored_->tts_mcxt);
    return pg::call([&]() -> TupleTableSlot* {
        if (serial_scan_ == nullptr)
            serial_scan_ = pg::begin_scan(relation_.get());
        if (!table_scan_getnextslot(serial_scan_, ForwardScanDirection, stored_))
            return nullptr;
        prefetch_rows_after(stored_);
        return show_stored();
    });
}

void hash_for_leader(dsm_segment* segment, shm_toc* contents)
{
    const auto find = [&](uint64 key) { return pg::call([&] { return shm_toc_lookup(contents, key, false); }); };
    const auto* task = static_cast<const Assignment*>(find(task_key));
    auto* queue = static_cast<shm_mq*>(find(first_queue_key + ParallelWorkerNumber));
    shm_mq_handle* leader = pg::call([&] {
        shm_mq_set_sender(queue, MyProc);
        return shm_mq_attach(queue, segment, nullptr);
    });

    const pg::OpenRelation relation(task->table, AccessShareLock);
    const auto* selection = static_cast<const char*>(find(selection_key));
    const auto* columns = static_cast<const HashedColumn*>(find(columns_key));
    const Hashing hashing{{columns, columns + task->width},
                          task->time_position,
                          task->time_check,
                          static_cast<const List*>(pg::call([&] { return stringToNode(selection); }))};
    BlockHasher hasher(relation.get(), hashing, static_cast<ParallelTableScanDesc>(find(scan_key)));
    while (const size_t count = hasher.next())
        if (pg::call([&] { return shm_mq_send(leader, count * sizeof(Entry), hasher.entries(), false, true); }) !=
            SHM_MQ_SUCCESS)
            break;
    pg::call([&] { shm_mq_detach(leader); });
}

} // namespace scd2::diff
