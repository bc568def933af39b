#include "diff/table_scan.h"

#include "pg/audit.h"
#include "pg/scans.h"

namespace scd2::diff {

namespace {

enum : uint64 { task_key = 1, scan_key, selection_key, first_queue_key };

struct Assignment {
    Oid table;
    AttrNumber time_number;
    TimeCheck time_check;
    size_t count;
    std::array<AttrNumber, MaxHeapAttributeNumber> numbers;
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

bool is_readable_heap(Relation relation)
{
    return relation->rd_tableam == GetHeapamTableAmRoutine() && RelationIsScannable(relation) &&
           !RELATION_IS_OTHER_TEMP(relation);
}

// A page is filled from its end, so the rows that come next lie just below, where the hardware does not look.
void prefetch_rows_after(const HeapTupleData* row)
{
    constexpr uintptr_t line = 64;
    const uintptr_t ahead = reinterpret_cast<uintptr_t>(row->t_data) - 8 * line;
    for (uintptr_t i = 0; i < 3; i++)
        __builtin_prefetch(reinterpret_cast<const void*>(ahead + i * line));
}

// One process's share of the scan.
class BlockHasher : pg::Pinned {
public:
    // With the `expressions` of a selection, the numbers are those of its columns.
    BlockHasher(Relation relation, const List* expressions, const std::vector<AttrNumber>& numbers,
                AttrNumber time_number, TimeCheck time_check, ParallelTableScanDesc shared)
        : last_(std::max(time_number, *std::max_element(numbers.begin(), numbers.end()))), time_at_(time_number - 1),
          time_check_(time_check)
    {
        if (expressions != nullptr)
            pg::call([&] { selector_.emplace(expressions, relation); });
        TupleDesc description = selector_ ? selector_->description() : relation->rd_att;
        for (const AttrNumber number : numbers)
            digester_.add(pg::Type::of(*TupleDescAttr(description, number - 1)), number - 1);
        pg::call([&] {
            slot_ = table_slot_create(relation, nullptr);
            scan_ = shared != nullptr ? pg::begin_scan(relation, shared) : pg::begin_scan(relation);
        });
    }

    ~BlockHasher()
    {
        pg::release([&] {
            ExecDropSingleTupleTableSlot(slot_);
            table_endscan(scan_);
        });
    }

    // Hashes the next rows into entries(), and returns how many. A scan that has ended would start again.
    size_t next()
    {
        const pg::Within within(memory_);
        return pg::call([&] {
            size_t count = 0;
            while (count < entries_.size() && !ended_) {
                CHECK_FOR_INTERRUPTS();
                ended_ = !table_scan_getnextslot(scan_, ForwardScanDirection, slot_);
                if (ended_)
                    break;
                prefetch_rows_after(reinterpret_cast<HeapTupleTableSlot*>(slot_)->tuple);
                if (!selector_ || selector_->passes(slot_))
                    entries_[count++] = entry_of(selector_ ? selector_->columns_of(slot_) : slot_);
                memory_.reset();
            }
            return count;
        });
    }

    const Entry* entries() const { return entries_.data(); }

private:
    // Raises.
    Entry entry_of(TupleTableSlot* row) const
    {
        slot_getsomeattrs(row, last_);
        value::Digest digest;
        digester_.digest(row->tts_values, row->tts_isnull, digest);
        if (time_check_.is_needed() && !time_check_.passes({row->tts_values[time_at_], row->tts_isnull[time_at_]}))
            digest[0] = ~digest[0];
        const uint64_t block = ItemPointerGetBlockNumber(&slot_->tts_tid);
        return Entry::of(digest, block << 16 | ItemPointerGetOffsetNumber(&slot_->tts_tid));
    }

    pg::Arena memory_;
    std::optional<Selector> selector_;
    value::Digester digester_;
    AttrNumber last_;
    int time_at_;
    TimeCheck time_check_;
    TupleTableSlot* slot_ = nullptr;
    TableScanDesc scan_ = nullptr;
    std::array<Entry, 512> entries_{};
    bool ended_ = false;
};

} // namespace

bool TableScan::can_read(const pg::Table& table)
{
    if ((table.kind != RELKIND_RELATION && table.kind != RELKIND_MATVIEW) || table.has_children || !table.is_local() ||
        !pg::has_right(table.oid, ACL_SELECT) || pg::hides_rows(table.oid))
        return false;
    const pg::OpenRelation relation(table.oid, AccessShareLock);
    return is_readable_heap(relation.get()) &&
           std::none_of(table.columns.begin(), table.columns.end(), [&](const pg::Column& column) {
               return TupleDescAttr(relation->rd_att, column.number - 1)->attgenerated == 'v';
           });
}

bool TableScan::can_share(const Selection& selection)
{
    const pg::OpenRelation relation(selection.table.oid, AccessShareLock);
    return selection.table.is_local() && is_readable_heap(relation.get()) && workers_for(relation.get()) > 0;
}

TableScan::TableScan(const definition::Source& source, const std::optional<Selection>& selection,
                     const std::vector<size_t>& positions)
    : table_(selection ? selection->table : source.table().value()), relation_(table_.oid, AccessShareLock),
      expressions_(selection ? selection->expressions : nullptr)
{
    if (selection) {
        // This checks the rights on all that the source names.
        source.filtered(pg::call([] { return makeBoolConst(false, false); }))->run();
        pg::call([&] { selector_.emplace(expressions_, relation_.get()); });
    } else {
        pg::declare_read(table_, table_.columns);
    }
    for (const size_t position : positions)
        numbers_.push_back(number_at(position));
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

AttrNumber TableScan::number_at(size_t position) const
{
    return selector_ ? static_cast<AttrNumber>(position + 1) : table_.columns[position].number;
}

void TableScan::check_time(size_t position, TimeCheck check)
{
    time_number_ = number_at(position);
    time_check_ = check;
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
        shm_toc_estimate_chunk(&parallel_->estimator, sizeof(Assignment));
        shm_toc_estimate_chunk(&parallel_->estimator, scan_size);
        const char* selection = nodeToString(expressions_);
        const size_t selection_size = strlen(selection) + 1;
        shm_toc_estimate_chunk(&parallel_->estimator, selection_size);
        for (int i = 0; i < workers; i++)
            shm_toc_estimate_chunk(&parallel_->estimator, size);
        shm_toc_estimate_keys(&parallel_->estimator, 3 + workers);
        InitializeParallelDSM(parallel_);

        auto* task = static_cast<Assignment*>(shm_toc_allocate(parallel_->toc, sizeof(Assignment)));
        task->table = table_.oid;
        task->time_number = time_number_;
        task->time_check = time_check_;
        task->count = numbers_.size();
        std::copy(numbers_.begin(), numbers_.end(), task->numbers.begin());
        shm_toc_insert(parallel_->toc, task_key, task);
        shared_scan_ = static_cast<ParallelTableScanDesc>(shm_toc_allocate(parallel_->toc, scan_size));
        table_parallelscan_initialize(relation_.get(), shared_scan_, GetActiveSnapshot());
        shm_toc_insert(parallel_->toc, scan_key, shared_scan_);
        shm_toc_insert(parallel_->toc, selection_key,
                       memcpy(shm_toc_allocate(parallel_->toc, selection_size), selection, selection_size));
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
        BlockHasher hasher(relation_.get(), expressions_, numbers_, time_number_, time_check_, shared_scan_);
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
        prefetch_rows_after(reinterpret_cast<HeapTupleTableSlot*>(stored_)->tuple);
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
    const auto* expressions = static_cast<const List*>(pg::call([&] { return stringToNode(selection); }));
    BlockHasher hasher(relation.get(), expressions, {task->numbers.begin(), task->numbers.begin() + task->count},
                       task->time_number, task->time_check, static_cast<ParallelTableScanDesc>(find(scan_key)));
    while (const size_t count = hasher.next())
        if (pg::call([&] { return shm_mq_send(leader, count * sizeof(Entry), hasher.entries(), false, true); }) !=
            SHM_MQ_SUCCESS)
            break;
    pg::call([&] { shm_mq_detach(leader); });
}

} // namespace scd2::diff
