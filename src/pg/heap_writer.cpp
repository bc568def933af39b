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

// Those of the values that the index is given, which it may store as others.
void add_column_types(const IndexInfo& index, TupleDesc table, Types& types)
{
    int expression = 0;
    const auto next_expression = [&] { return static_cast<Node*>(list_nth(index.ii_Expressions, expression++)); };
    for (int i = 0; i < index.ii_NumIndexAttrs; i++) {
        const AttrNumber number = index.ii_IndexAttrNumbers[i];
        types.push_back(number != 0 ? Type::of(*TupleDescAttr(table, number - 1))
                                    : Type::of(call([&] { return exprType(next_expression()); })));
    }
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
        updated_ = MakeSingleTupleTableSlot(description, &TTSOpsHeapTuple);
    });
    for (int i = 0; i < result_->ri_NumIndices; i++) {
        Relation index = result_->ri_IndexRelationDescs[i];
        // CREATE INDEX CONCURRENTLY can have begun one since can_write(), and waits for this transaction to build it.
        if (IndexInfo* info = result_->ri_IndexRelationInfo[i]; info->ii_ReadyForInserts) {
            result_->ri_IndexRelationInfo[indexes_.size()] = info;
            indexes_.push_back({index->rd_id, index_columns_.size()});
            add_column_types(*info, table->rd_att, index_columns_);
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
            result_->ri_IndexRelationDescs[i] = index_open(indexes_[i].oid, RowExclusiveLock);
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
TupleTableSlot* HeapWriter::form_row(CmdType command, TupleTableSlot* slot) const
{
    ExecStoreVirtualTuple(new_);
    if (may_be_published_)
        CheckCmdReplicaIdentity(table(), command);
    if (table()->rd_att->constr != nullptr)
        ExecConstraints(result_, new_, state_);
    MemoryContext outer = MemoryContextSwitchTo(slot->tts_mcxt);
    HeapTuple tuple = heap_form_tuple(new_->tts_tupleDescriptor, new_->tts_values, new_->tts_isnull);
    MemoryContextSwitchTo(outer);
    return ExecStoreHeapTuple(tuple, slot, true);
}

HeapWriter::Entries HeapWriter::entries_of(TupleTableSlot* row, Indexes wanted, Indexes inherited,
                                           MemoryContext memory) const
{
    MemoryContext outer = MemoryContextSwitchTo(memory);
    const size_t width = index_columns_.size();
    auto* values = static_cast<Datum*>(palloc(width * (sizeof(Datum) + sizeof(bool))));
    auto* nulls = reinterpret_cast<bool*>(values + width);
    GetPerTupleExprContext(state_)->ecxt_scantuple = row;
    for (size_t i = 0; i < indexes_.size(); i++) {
        if ((wanted & 1U << i) == 0)
            continue;
        IndexInfo* info = result_->ri_IndexRelationInfo[i];
        const size_t start = indexes_[i].start;
        FormIndexDatum(info, row, state_, values + start, nulls + start);
        for (size_t at = start; at < start + info->ii_NumIndexAttrs; at++)
            if (const Type& type = index_columns_[at]; !type.by_value && !nulls[at])
                values[at] = datumCopy(values[at], false, type.length);
    }
    MemoryContextSwitchTo(outer);
    return {wanted, inherited, row->tts_tid, values, nulls};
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

void HeapWriter::add_entries(size_t index, std::vector<Entries>& rows, bool inherited) const
{
    for (Entries& entries : rows)
        if ((entries.wanted & (inherited ? entries.inherited : ~entries.inherited) & 1U << index) != 0)
            add_entry(index, entries);
}

// A B-tree remembers its last leaf, which spares rising keys such as version_id the way down. An old key would make it
// forget. It checks that memory at each use.
void HeapWriter::add_entries_of_old_keys(size_t index)
{
    Relation tree = result_->ri_IndexRelationDescs[index];
    const BlockNumber last_leaf = RelationGetTargetBlock(tree);
    RelationSetTargetBlock(tree, InvalidBlockNumber);
    add_entries(index, of_updated_, true);
    RelationSetTargetBlock(tree, last_leaf);
}

void HeapWriter::add_entry(size_t index, Entries& entries) const
{
    IndexInfo* info = result_->ri_IndexRelationInfo[index];
    const size_t start = indexes_[index].start;
    const bool may_be_duplicate = info->ii_Unique && (entries.inherited & 1U << index) == 0;
    // The old entries are left to vacuum: a row is closed only once, so a search for them would find few.
    index_insert(result_->ri_IndexRelationDescs[index], entries.values + start, entries.nulls + start, &entries.place,
                 table(), may_be_duplicate ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO, false, info);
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

bool HeapWriter::update(MemoryContext memory)
{
    Entries entries{};
    const bool updated = call([&] {
#if PG_VERSION_NUM >= 160000
        TU_UpdateIndexes needs_entries = TU_None;
#else
        bool needs_entries = false;
#endif
        TM_FailureData failure;
        LockTupleMode mode{};
        if (table_tuple_update(table(), &old_->tts_tid, form_row(CMD_UPDATE, updated_), state_->es_output_cid,
                               state_->es_snapshot, InvalidSnapshot, true, &failure, &mode, &needs_entries) != TM_Ok)
            return false;

        const Indexes had = needs_entries ? indexes_of(old_) : 0;
        const Indexes wanted = needs_entries ? indexes_of(new_) : 0;
        vacated_ = had & ~wanted;
        if (wanted != 0)
            entries = entries_of(new_, wanted, with_old_key(had & wanted), memory);
        entries.place = updated_->tts_tid;
        ExecClearTuple(updated_);
        return true;
    });
    if (entries.wanted != 0)
        of_updated_.push_back(entries);
    return updated;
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

ItemPointer HeapWriter::queue(MemoryContext memory)
{
    const Within within(memory);
    TupleTableSlot* row = nullptr;
    of_queued_.push_back(call([&] {
        row = form_row(CMD_INSERT, MakeSingleTupleTableSlot(new_->tts_tupleDescriptor, &TTSOpsHeapTuple));
        return entries_of(new_, indexes_of(new_), with_old_key(std::exchange(vacated_, 0)), memory);
    }));
    return &queued_.emplace_back(row)->tts_tid;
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
        for (size_t i = 0; i < queued_.size(); i++)
            of_queued_[i].place = queued_[i]->tts_tid;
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
        Entries entries =
            entries_of(old_, indexes_of(old_) & starting_with(later), 0, GetPerTupleMemoryContext(state_));
        for (size_t i = 0; i < indexes_.size(); i++)
            if ((entries.wanted & 1U << i) != 0)
                add_entry(i, entries);
    });
}

} // namespace scd2::pg
