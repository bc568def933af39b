#include "write/bulk_load.h"

#include "pg/audit.h"
#include "pg/spi.h"
#include "pg/wal.h"

namespace scd2::write {

namespace {

constexpr size_t most_bytes = 65536;

Oid sequence_of(Relation relation, AttrNumber identity)
{
#if PG_VERSION_NUM >= 170000
    return pg::call([&] { return getIdentitySequence(relation, identity, false); });
#else
    return pg::call([&] { return getIdentitySequence(RelationGetRelid(relation), identity, false); });
#endif
}

bool counts_from_one(Oid sequence)
{
    return pg::fixed_query("SELECT seqstart = 1 AND seqincrement = 1 AND seqmax = 9223372036854775807 AND "
                           "pg_sequence_last_value(seqrelid) IS NULL FROM pg_sequence WHERE seqrelid = $1",
                           {pg::table_parameter(sequence)})[0]
        .boolean(0);
}

} // namespace

bool BulkLoad::can_load(const pg::Table& table, const pg::Columns& columns)
{
    const pg::OpenRelation relation(table.oid, NoLock);
    const auto* form = relation->rd_rel;
    if (!table.is_local() || form->relkind != RELKIND_RELATION || form->relhastriggers || form->relhasrules ||
        form->relhasindex || form->relrowsecurity || form->relchecks > 0 || form->relispartition ||
        relation->rd_tableam != GetHeapamTableAmRoutine() ||
        relation->rd_att->natts != static_cast<int>(table.columns.size()))
        return false;
    size_t numbered = 0;
    for (const pg::Column& column : table.columns)
        if (pg::find_column(columns, column.name) == nullptr &&
            (!column.identity || column.type.oid != INT8OID || ++numbered > 1 ||
             !counts_from_one(sequence_of(relation.get(), column.number))))
            return false;
    return true;
}

BulkLoad::BulkLoad(const pg::Table& table, const pg::Columns& columns) : relation_(table.oid, RowExclusiveLock)
{
    pg::declare_insert(table, columns);
    for (const pg::Column& column : columns)
        numbers_.push_back(column.number);
    for (const pg::Column& column : table.columns)
        if (pg::find_column(columns, column.name) == nullptr)
            identity_ = column.number;
    if (identity_ != 0)
        sequence_ = sequence_of(relation_.get(), identity_);
    pg::call([&] {
        state_ = GetBulkInsertState();
        // A copy is not reference-counted, so the slots need no release.
        TupleDesc description = CreateTupleDescCopy(relation_->rd_att);
        for (TupleTableSlot*& slot : slots_)
            slot = MakeSingleTupleTableSlot(description, &TTSOpsHeapTuple);
    });
}

void BulkLoad::add(const Cell* row)
{
    const pg::Within within(memory_);
    pg::call([&] {
        TupleTableSlot* slot = slots_[waiting_++];
        ExecClearTuple(slot);
        for (size_t i = 0; i < numbers_.size(); i++) {
            slot->tts_values[numbers_[i] - 1] = row[i].value;
            slot->tts_isnull[numbers_[i] - 1] = row[i].isnull;
            if (const auto* column = TupleDescAttr(relation_->rd_att, numbers_[i] - 1);
                row[i].isnull && column->attnotnull)
                ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
                        errmsg("null value in column \"%s\" violates not-null constraint", NameStr(column->attname)));
        }
        if (identity_ != 0) {
            slot->tts_values[identity_ - 1] = Int64GetDatum(++last_number_);
            slot->tts_isnull[identity_ - 1] = false;
        }
        HeapTuple tuple = heap_form_tuple(slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull);
        bytes_ += tuple->t_len;
        ExecStoreHeapTuple(tuple, slot, true);
    });
    if (waiting_ == static_cast<int>(slots_.size()) || bytes_ >= most_bytes)
        flush();
}

void BulkLoad::flush()
{
    const pg::Within within(memory_);
    pg::call([&] {
        CHECK_FOR_INTERRUPTS();
        table_multi_insert(relation_.get(), slots_.data(), waiting_, GetCurrentCommandId(true), TABLE_INSERT_SKIP_FSM,
                           state_);
        pg::hand_over_wal();
        for (int i = 0; i < waiting_; i++)
            ExecClearTuple(slots_[i]);
    });
    waiting_ = 0;
    bytes_ = 0;
    memory_.reset();
}

void BulkLoad::finish()
{
    if (waiting_ > 0)
        flush();
    pg::call([&] {
        if (last_number_ > 0)
            DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence_), Int64GetDatum(last_number_));
        FreeBulkInsertState(state_);
        table_finish_bulk_insert(relation_.get(), TABLE_INSERT_SKIP_FSM);
        CommandCounterIncrement();
    });
}

} // namespace scd2::write
