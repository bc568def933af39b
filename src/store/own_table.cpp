#include "store/own_table.h"

#include "pg/heap_writer.h"
#include "store/owner.h"

namespace scd2::store {

namespace {

struct KeptWriter {
    pg::LastingMemory memory;
    EState* state = nullptr;
    std::optional<pg::HeapWriter> heap; // none if the table needs statements
};

// What the catalog says of an OwnTable.
struct Known {
    bool valid = true;
    Oid table = InvalidOid;
    std::vector<Oid> indexes;
    Oid index = InvalidOid; // the one to search
    AttrNumber target = 0;
    AttrNumber order = 0;
    std::vector<int> places; // of its columns in a row
    std::vector<Oid> types;
    bool is_whole_row = false;
    std::unique_ptr<KeptWriter> writer; // taken out while in use, so that an error drops it
};

// Never destroyed, since the server has shut down by then.
std::unordered_map<const OwnTable*, std::shared_ptr<Known>>& known_tables()
{
    static auto* const tables = new std::unordered_map<const OwnTable*, std::shared_ptr<Known>>;
    return *tables;
}

// An index that is built or dropped concurrently changes its state without an invalidation of its table.
void outdate(Datum /*unused*/, Oid relation)
{
    for (const auto& [table, known] : known_tables())
        if (!OidIsValid(relation) || relation == known->table ||
            std::count(known->indexes.begin(), known->indexes.end(), relation) > 0)
            known->valid = false;
}

[[noreturn]] void refuse_altered(const OwnTable& table)
{
    pg::refuse(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, std::string("table scd2.") + table.name + " has been altered",
               "It lacks a column or an index that the extension gave it.",
               "Have the extension's owner put that back. A new database with the extension shows what it was.");
}

AttrNumber number_of(const OwnTable& table, Oid oid, const char* column)
{
    const AttrNumber number = pg::call([&] { return get_attnum(oid, column); });
    if (number == InvalidAttrNumber)
        refuse_altered(table);
    return number;
}

bool can_search(Oid oid, const Known& known)
{
    const pg::OpenRelation index(oid, AccessShareLock);
    const auto* form = index->rd_index;
    const int16* numbers = form->indkey.values;
    return index->rd_rel->relam == BTREE_AM_OID && form->indisvalid && numbers[0] == known.target &&
           (known.order == 0 || (form->indnkeyatts > 1 && numbers[1] == known.order && index->rd_indoption[1] == 0)) &&
           pg::call([&] { return RelationGetIndexPredicate(index.get()); }) == NIL;
}

void look_up(const OwnTable& table, LOCKMODE mode, Known& known)
{
    const AsOwner owner;
    known.table =
        pg::call([&] { return RangeVarGetRelid(makeRangeVar(pstrdup("scd2"), pstrdup(table.name), -1), mode, false); });
    const pg::OpenRelation relation(known.table, NoLock);
    const List* indexes = pg::call([&] { return RelationGetIndexList(relation.get()); });
    for (int i = 0; i < list_length(indexes); i++)
        known.indexes.push_back(list_nth_oid(indexes, i));

    known.target = number_of(table, known.table, "target");
    known.order = table.order != nullptr ? number_of(table, known.table, table.order) : AttrNumber{0};
    const auto index =
        std::find_if(known.indexes.begin(), known.indexes.end(), [&](Oid oid) { return can_search(oid, known); });
    if (index == known.indexes.end())
        refuse_altered(table);
    known.index = *index;

    List* names = NIL;
    pg::call([&] { SplitIdentifierString(pstrdup(table.columns), ',', &names); });
    for (int i = 0; i < list_length(names); i++) {
        const int place = number_of(table, known.table, static_cast<const char*>(list_nth(names, i))) - 1;
        known.places.push_back(place);
        known.types.push_back(TupleDescAttr(relation->rd_att, place)->atttypid);
    }
    known.is_whole_row = list_length(names) == relation->rd_att->natts;
}

std::shared_ptr<Known> lock(const OwnTable& table, LOCKMODE mode)
{
    static bool listening = false;
    if (!std::exchange(listening, true))
        pg::call([] {
            CacheRegisterRelcacheCallback(outdate, 0);
            CacheRegisterSyscacheCallback(
                NAMESPACEOID, [](Datum, int, uint32) { outdate(0, InvalidOid); }, 0);
        });

    if (const auto found = known_tables().find(&table); found != known_tables().end() && found->second->valid) {
        std::shared_ptr<Known> known = found->second;
        pg::call([&] { LockRelationOid(known->table, mode); });
        if (known->valid)
            return known;
    }
    // It listens from before it reads.
    auto known = known_tables()[&table] = std::make_shared<Known>();
    try {
        look_up(table, mode, *known);
    } catch (...) {
        known->valid = false;
        throw;
    }
    return known;
}

void search(const Known& known, Oid target, OwnTable::Range range,
            const std::function<bool(HeapTuple, TupleDesc)>& visit)
{
    const pg::OpenRelation table(known.table, NoLock);
    Relation index = nullptr;
    SysScanDesc scan = pg::call([&] {
        std::array<ScanKeyData, 3> keys{};
        ScanKeyInit(keys.data(), known.target, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(target));
        // Times compare as their numbers do.
        ScanKeyInit(&keys[1], known.order, BTGreaterEqualStrategyNumber, F_INT8GE, Int64GetDatum(range.first));
        ScanKeyInit(&keys[2], known.order, BTLessEqualStrategyNumber, F_INT8LE, Int64GetDatum(range.last));
        index = index_open(known.index, AccessShareLock);
        return systable_beginscan_ordered(table.get(), index, GetActiveSnapshot(), known.order != 0 ? 3 : 1,
                                          keys.data());
    });
    const auto next = [&] {
        CHECK_FOR_INTERRUPTS();
        return systable_getnext_ordered(scan, BackwardScanDirection);
    };
    for (HeapTuple row = pg::call(next); row != nullptr && visit(row, table->rd_att);)
        row = pg::call(next);
    pg::call([&] {
        systable_endscan_ordered(scan);
        index_close(index, AccessShareLock);
    });
}

std::vector<ItemPointerData> places_of(const Known& known, Oid target, OwnTable::Range range)
{
    std::vector<ItemPointerData> places;
    search(known, target, range, [&](HeapTuple row, TupleDesc /*description*/) {
        places.push_back(row->t_self);
        return true;
    });
    return places;
}

std::unique_ptr<KeptWriter> make_writer(Oid oid)
{
    const pg::OpenRelation table(oid, NoLock);
    auto writer = std::make_unique<KeptWriter>();
    if (table->trigdesc == nullptr && !table->rd_rel->relhasrules && pg::HeapWriter::can_write(table.get())) {
        const pg::Within within(writer->memory.get());
        writer->state = pg::call([] { return CreateExecutorState(); });
        writer->heap.emplace(table.get(), writer->state);
    }
    return writer;
}

// False if a statement must do the work, or what `write` has left of it. That also has the words for a refusal.
bool write_directly(Known& known, const std::function<bool(pg::HeapWriter&)>& write)
{
    if (XactReadOnly || IsInParallelMode())
        return false;
    std::unique_ptr<KeptWriter> writer = known.writer ? std::move(known.writer) : make_writer(known.table);
    bool done = false;
    if (std::optional<pg::HeapWriter>& heap = writer->heap) {
        const pg::Scratch scratch;
        writer->state->es_snapshot = GetActiveSnapshot();
        writer->state->es_output_cid = pg::call([] { return GetCurrentCommandId(true); });
        heap->open();
        done = write(*heap);
        heap->flush(0);
        heap->close();
        ResetPerTupleExprContext(writer->state);
        pg::call([] { CommandCounterIncrement(); });
    }
    known.writer = std::move(writer);
    return done;
}

bool fits(const Known& known, const pg::Parameters& values)
{
    // A regclass is for a scd2.table_ref.
    return std::equal(values.begin(), values.end(), known.types.begin(), known.types.end(),
                      [](const pg::Parameter& value, Oid type) {
                          return value.type == type || (value.type == REGCLASSOID && type >= FirstNormalObjectId);
                      });
}

void fill(TupleTableSlot* row, const Known& known, const pg::Parameters& values)
{
    for (size_t i = 0; i < values.size(); i++) {
        row->tts_values[known.places[i]] = values[i].value.value;
        row->tts_isnull[known.places[i]] = values[i].value.isnull;
    }
}

std::string row_sql(const pg::Parameters& values)
{
    pg::Strings numbers;
    for (size_t i = 1; i <= values.size(); i++)
        numbers.push_back("$" + std::to_string(i));
    return "(" + pg::join(numbers) + ")";
}

} // namespace

void OwnTable::scan(const pg::FreshSnapshot& /*snapshot*/, Oid target, Range range, const Visit& visit) const
{
    const std::shared_ptr<Known> known = lock(*this, AccessShareLock);
    pg::Record record;
    search(*known, target, range, [&](HeapTuple row, TupleDesc description) {
        std::array<Datum, MaxHeapAttributeNumber> values; // NOLINT(*-member-init): only a few are used
        std::array<bool, MaxHeapAttributeNumber> nulls;   // NOLINT(*-member-init)
        pg::call([&] { heap_deform_tuple(row, description, values.data(), nulls.data()); });
        record.cells.resize(known->places.size());
        std::transform(known->places.begin(), known->places.end(), record.cells.begin(),
                       [&](int place) { return nulls[place] ? null_cell : cell(values[place]); });
        return visit(record);
    });
}

void OwnTable::insert(const std::vector<pg::Parameters>& rows) const
{
    const std::shared_ptr<Known> known = lock(*this, RowExclusiveLock);
    const pg::FreshSnapshot snapshot;
    const auto write = [&](pg::HeapWriter& heap) {
        for (const pg::Parameters& values : rows) {
            fill(heap.begin_insert(), *known, values);
            heap.queue(CurrentMemoryContext);
        }
        return true;
    };
    if (known->is_whole_row &&
        std::all_of(rows.begin(), rows.end(), [&](const pg::Parameters& values) { return fits(*known, values); }) &&
        write_directly(*known, write))
        return;
    for (const pg::Parameters& values : rows)
        query((std::string("INSERT INTO scd2.") + name + " (" + columns + ") VALUES " + row_sql(values)).c_str(),
              values);
}

void OwnTable::update(Oid target, const pg::Parameters& values) const
{
    const std::shared_ptr<Known> known = lock(*this, RowExclusiveLock);
    const pg::FreshSnapshot snapshot;
    std::vector<ItemPointerData> places = places_of(*known, target, all);
    const auto write = [&](pg::HeapWriter& heap) {
        fill(heap.begin_update(places.data()), *known, values);
        return heap.update(CurrentMemoryContext);
    };
    if (places.size() == 1 && fits(*known, values) && write_directly(*known, write))
        return;
    pg::Parameters parameters = values;
    parameters.push_back(pg::table_parameter(target));
    query((std::string("UPDATE scd2.") + name + " SET (" + columns + ") = ROW " + row_sql(values) +
           " WHERE target = $" + std::to_string(parameters.size()))
              .c_str(),
          parameters);
}

void OwnTable::remove(Oid target, Range range) const
{
    const std::shared_ptr<Known> known = lock(*this, RowExclusiveLock);
    const pg::FreshSnapshot snapshot;
    std::vector<ItemPointerData> places = places_of(*known, target, range);
    const auto write = [&](pg::HeapWriter& heap) {
        return std::all_of(places.begin(), places.end(), [&](ItemPointerData& place) { return heap.remove(&place); });
    };
    if (places.empty() || write_directly(*known, write))
        return;
    query((std::string("DELETE FROM scd2.") + name + " WHERE target = $1 AND " + order + " BETWEEN $2 AND $3").c_str(),
          {pg::table_parameter(target), pg::bigint_parameter(range.first), pg::bigint_parameter(range.last)});
}

} // namespace scd2::store
