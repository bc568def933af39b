#include "pg/heap_writer.h"

#include "pg/wal.h"
#include "pg/walker.h"

namespace scd2::pg {

namespace {

constexpr int most_indexes = 32;

// Raises.
bool holds_other_code(Node* node, void* context)
{
    if (node == nullptr)
        return false;
    const auto may_run_more = [](Oid function, void* /*context*/) {
        return function >= FirstGenbkiObjectId ||
               (func_volatile(function) != PROVOLATILE_IMMUTABLE && function != F_NEXTVAL && function != F_NOW);
    };
    return IsA(node, CoerceToDomain) || check_functions_in_node(node, may_run_more, nullptr) ||
           expression_tree_walker(node, as_walker(holds_other_code), context);
}

// Raises.
bool is_plain_index(Oid oid)
{
    Relation index = index_open(oid, RowExclusiveLock);
    const auto* form = index->rd_index;
    // One that is being built or dropped changes its state without an invalidation of its table.
    const Oid method = index->rd_rel->relam;
    const bool plain = (method == BTREE_AM_OID || method == HASH_AM_OID) && form->indisvalid && form->indisready &&
                       form->indimmediate && !form->indisexclusion &&
                       !holds_other_code(reinterpret_cast<Node*>(RelationGetIndexExpressions(index)), nullptr) &&
                       !holds_other_code(reinterpret_cast<Node*>(RelationGetIndexPredicate(index)), nullptr);
    index_close(index, NoLock);
    return plain;
}

} // namespace

bool runs_other_code(Node* expression)
{
    return call([&] { return holds_other_code(expression, nullptr); });
}

bool has_publications()
{
    const OpenRelation catalog(PublicationRelationId, AccessShareLock);
    return call([&] {
        SysScanDesc scan = systable_beginscan(catalog.get(), InvalidOid, false, nullptr, 0, nullptr);
        const bool found = systable_getnext(scan) != nullptr;
        systable_endscan(scan);
        return found;
    });
}

bool HeapWriter::can_write(Relation table)
{
    const auto* form = table->rd_rel;
    if (form->relkind != RELKIND_RELATION || form->relchecks > 0 || table->rd_tableam != GetHeapamTableAmRoutine())
        return false;
    for (int i = 0; i < table->rd_att->natts; i++)
        if (TupleDescAttr(table->rd_att, i)->attgenerated != '\0')
            return false;
    return call([&] {
        const List* indexes = RelationGetIndexList(table);
        for (int i = 0; i < list_length(indexes); i++)
            if (!is_plain_index(list_nth_oid(indexes, i)))
                return false;
        return list_length(indexes) <= most_indexes;
    });
}

HeapWriter::HeapWriter(Relation table, EState* state, bool may_be_published)
    : oid_(RelationGetRelid(table)), state_(state), may_be_published_(may_be_published)
{
    call([&] {
        result_ = makeNode(ResultRelInfo);
        InitResultRelInfo(result_, table, 0, nullptr, 0);
        ExecOpenIndices(result_, false);
        // A copy is not reference-counted, so the slots need no release.
        TupleDesc description = CreateTupleDescCopyConstr(table->rd_att);
        old_ = MakeSingleTupleTableSlot(description, &TTSOpsBufferHeapTuple);
        new_ = MakeSingleTupleTableSlot(description, &TTSOpsVirtual);
    });
    for (int i = 0; i < result_->ri_NumIndices; i++) {
        Relation index = result_->ri_IndexRelationDescs[i];
        // CREATE INDEX CONCURRENTLY can have begun one since can_write(), and waits for this transaction to build it.
        if (IndexInfo* info = result_->ri_IndexRelationInfo[i]; info->ii_ReadyForInserts) {
            result_->ri_IndexRelationInfo[indexes_.size()] = info;
            indexes_.push_back(index->rd_id);
        }
        call([&] { index_close(index, NoLock); });
    }
    result_->ri_RelationDesc = nullptr;
}

void HeapWriter::open()
{
    call([&] {
        result_->ri_RelationDesc = table_open(oid_, NoLock);
        for (size_t i = 0; i < indexes_.size(); i++)
            result_->ri_IndexRelationDescs[i] = index_open(indexes_[i], RowExclusiveLock);
    });
}

void HeapWriter::close()
{
    vacated_ = 0;
    Relation closing = std::exchange(result_->ri_RelationDesc, nullptr);
    release([&] {
        ExecClearTuple(old_);
        for (size_t i = 0; i < indexes_.size(); i++)
            index_close(result_->ri_IndexRelationDescs[i], NoLock);
        table_close(closing, NoLock);
    });
}

// This and the other private members raise.
TupleTableSlot* HeapWriter::keep_row(CmdType command, MemoryContext memory) const
{
    ExecStoreVirtualTuple(new_);
    if (may_be_published_)
        CheckCmdReplicaIdentity(table(), command);
    if (table()->rd_att->constr != nullptr)
        ExecConstraints(result_, new_, state_);
    MemoryContext outer = MemoryContextSwitchTo(memory);
    TupleDesc description = new_->tts_tupleDescriptor;
    TupleTableSlot* kept = ExecStoreHeapTuple(heap_form_tuple(description, new_->tts_values, new_->tts_isnull),
                                              MakeSingleTupleTableSlot(description, &TTSOpsHeapTuple), true);
    MemoryContextSwitchTo(outer);
    return kept;
}

void HeapWriter::fetch(ItemPointer place) const
{
    if (!table_tuple_fetch_row_version(table(), place, SnapshotAny, old_))
        elog(ERROR, "a version that scd2 has just seen is gone");
}

HeapWriter::Indexes HeapWriter::indexes_of(TupleTableSlot* row) const
{
    ExprContext* context = GetPerTupleExprContext(state_);
    context->ecxt_scantuple = row;
    Indexes found = 0;
    for (size_t i = 0; i < indexes_.size(); i++) {
        IndexInfo* info = result_->ri_IndexRelationInfo[i];
        if (info->ii_Predicate != NIL && info->ii_PredicateState == nullptr)
            info->ii_PredicateState = ExecPrepareQual(info->ii_Predicate, state_);
        found |= ExecQual(info->ii_PredicateState, context) ? 1U << i : 0;
    }
    return found;
}

// Those in which the new row has the old one's key. A rival for that key waits for the old row's fate, so the new one
// cannot be a duplicate. The executor's routines would check that again.
HeapWriter::Indexes HeapWriter::with_old_key(Indexes among) const
{
    const auto is_unchanged = [&](AttrNumber number) {
        const int at = number - 1;
        if (number == 0 || new_->tts_isnull[at] || old_->tts_isnull[at])
            return false;
        const auto* column = TupleDescAttr(new_->tts_tupleDescriptor, at);
        return datum_image_eq(new_->tts_values[at], old_->tts_values[at], column->attbyval, column->attlen);
    };
    Indexes found = 0;
    for (size_t i = 0; i < indexes_.size(); i++) {
        const IndexInfo* info = result_->ri_IndexRelationInfo[i];
        const AttrNumber* numbers = info->ii_IndexAttrNumbers;
        if ((among & 1U << i) != 0 && std::all_of(numbers, numbers + info->ii_NumIndexKeyAttrs, is_unchanged))
            found |= 1U << i;
    }
    return found;
}

HeapWriter::Indexes HeapWriter::starting_with(AttrNumber column) const
{
    Indexes found = 0;
    for (size_t i = 0; column != 0 && i < indexes_.size(); i++)
        found |= result_->ri_IndexRelationInfo[i]->ii_IndexAttrNumbers[0] == column ? 1U << i : 0;
    return found;
}

void HeapWriter::add_entries(size_t index, const std::vector<Entries>& rows, bool inherited) const
{
    for (const Entries& entries : rows)
        if ((entries.wanted & (inherited ? entries.inherited : ~entries.inherited) & 1U << index) != 0)
            add_entry(index, entries.row, !inherited);
}

// A B-tree remembers its last leaf, which spares rising keys such as version_id the way down. An old key would make it
// forget. It checks that memory at each use.
void HeapWriter::add_entries_of_old_keys(size_t index) const
{
    Relation tree = result_->ri_IndexRelationDescs[index];
    const BlockNumber last_leaf = RelationGetTargetBlock(tree);
    RelationSetTargetBlock(tree, InvalidBlockNumber);
    add_entries(index, of_updated_, true);
    RelationSetTargetBlock(tree, last_leaf);
}

void HeapWriter::add_entry(size_t index, TupleTableSlot* row, bool may_be_duplicate) const
{
    IndexInfo* info = result_->ri_IndexRelationInfo[index];
    std::array<Datum, INDEX_MAX_KEYS> values; // NOLINT(*-member-init): this runs for every entry
    std::array<bool, INDEX_MAX_KEYS> nulls;   // NOLINT(*-member-init)
    GetPerTupleExprContext(state_)->ecxt_scantuple = row;
    FormIndexDatum(info, row, state_, values.data(), nulls.data());
    // The old entries are left to vacuum: a row is closed only once, so a search for them would find few.
    index_insert(result_->ri_IndexRelationDescs[index], values.data(), nulls.data(), &row->tts_tid, table(),
                 info->ii_Unique && may_be_duplicate ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO, false, info);
    hand_over_wal();
}

TupleTableSlot* HeapWriter::begin_update(ItemPointer place)
{
    call([&] {
        hand_over_wal();
        fetch(place);
        slot_getallattrs(old_);
        ExecClearTuple(new_);
    });
    for (int i = 0; i < new_->tts_tupleDescriptor->natts; i++) {
        new_->tts_values[i] = old_->tts_values[i];
        new_->tts_isnull[i] = old_->tts_isnull[i] || TupleDescAttr(new_->tts_tupleDescriptor, i)->attisdropped;
    }
    return new_;
}

TupleTableSlot* HeapWriter::update(MemoryContext memory)
{
    const Entries entries = call([&] {
        TupleTableSlot* row = keep_row(CMD_UPDATE, memory);
#if PG_VERSION_NUM >= 160000
        TU_UpdateIndexes needs_entries = TU_None;
#else
        bool needs_entries = false;
#endif
        TM_FailureData failure;
        LockTupleMode mode{};
        if (table_tuple_update(table(), &old_->tts_tid, row, state_->es_output_cid, state_->es_snapshot,
                               InvalidSnapshot, true, &failure, &mode, &needs_entries) != TM_Ok)
            return Entries{nullptr, 0, 0};

        const Indexes had = needs_entries ? indexes_of(old_) : 0;
        const Indexes wanted = needs_entries ? indexes_of(new_) : 0;
        vacated_ = had & ~wanted;
        return Entries{row, wanted, with_old_key(had & wanted)};
    });
    return entries.row != nullptr ? of_updated_.emplace_back(entries).row : nullptr;
}

bool HeapWriter::remove(ItemPointer place)
{
    vacated_ = 0;
    return call([&] {
        CHECK_FOR_INTERRUPTS();
        if (may_be_published_)
            CheckCmdReplicaIdentity(table(), CMD_DELETE);
        hand_over_wal();
        fetch(place);
        TM_FailureData failure;
        return table_tuple_delete(table(), place, state_->es_output_cid, state_->es_snapshot, InvalidSnapshot, true,
                                  &failure, false) == TM_Ok;
    });
}

TupleTableSlot* HeapWriter::begin_insert()
{
    call([&] { ExecClearTuple(new_); });
    std::fill_n(new_->tts_isnull, new_->tts_tupleDescriptor->natts, true);
    return new_;
}

TupleTableSlot* HeapWriter::queue(MemoryContext memory)
{
    of_queued_.push_back(call([&] {
        TupleTableSlot* row = keep_row(CMD_INSERT, memory);
        return Entries{row, indexes_of(new_), with_old_key(std::exchange(vacated_, 0))};
    }));
    return queued_.emplace_back(of_queued_.back().row);
}

void HeapWriter::flush(AttrNumber later)
{
    call([&] {
        CHECK_FOR_INTERRUPTS();
        if (queued_.size() == 1)
            table_tuple_insert(table(), queued_[0], state_->es_output_cid, 0, nullptr);
        else if (!queued_.empty())
            table_multi_insert(table(), queued_.data(), static_cast<int>(queued_.size()), state_->es_output_cid, 0,
                               nullptr);
        // One index after another, so that the pages of each stay in the processor's cache. An inherited key is in no
        // live entry at the moment, so it goes in before any other row is checked against it.
        const Indexes waiting = starting_with(later);
        for (size_t index = 0; index < indexes_.size(); index++) {
            const bool now = (waiting & 1U << index) == 0;
            add_entries_of_old_keys(index);
            if (now)
                add_entries(index, of_queued_, true);
            add_entries(index, of_updated_, false);
            if (now)
                add_entries(index, of_queued_, false);
        }
    });
    // One of these rows may have taken such a key.
    vacated_ = 0;
    of_updated_.clear();
    of_queued_.clear();
    queued_.clear();
}

void HeapWriter::add_later_entries(ItemPointer place, AttrNumber later)
{
    vacated_ = 0;
    call([&] {
        fetch(place);
        const Indexes wanted = indexes_of(old_) & starting_with(later);
        for (size_t i = 0; i < indexes_.size(); i++)
            if ((wanted & 1U << i) != 0)
                add_entry(i, old_, true);
    });
}

} // namespace scd2::pg
