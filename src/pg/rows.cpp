#include "pg/rows.h"

namespace scd2::pg {

void store_cells(TupleTableSlot* slot, const Cell* cells)
{
    ExecClearTuple(slot);
    for (int i = 0; i < slot->tts_tupleDescriptor->natts; i++) {
        slot->tts_values[i] = cells[i].value;
        slot->tts_isnull[i] = cells[i].isnull;
    }
    ExecStoreVirtualTuple(slot);
}

void load_cells(TupleTableSlot* slot, Cell* cells)
{
    slot_getallattrs(slot);
    for (int i = 0; i < slot->tts_tupleDescriptor->natts; i++)
        cells[i] = {slot->tts_values[i], slot->tts_isnull[i]};
}

void keep_cells(TupleTableSlot* slot, TupleTableSlot* spare, Cell* cells)
{
    ExecStoreMinimalTuple(ExecCopySlotMinimalTuple(slot), spare, false);
    load_cells(spare, cells);
}

void keep_values(const Types& types, Cell* cells)
{
    const auto size_of = [&](size_t i) -> size_t {
        if (cells[i].isnull || types[i].by_value)
            return 0;
        const char* value = DatumGetPointer(cells[i].value);
        return types[i].length > 0 ? types[i].length : types[i].length == -1 ? VARSIZE_ANY(value) : strlen(value) + 1;
    };
    size_t total = 0;
    for (size_t i = 0; i < types.size(); i++) {
        // Such a value only points to its contents.
        if (types[i].length == -1 && !cells[i].isnull && VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(cells[i].value)))
            cells[i] = types[i].copy(cells[i]);
        total += MAXALIGN(size_of(i));
    }
    auto* copy =
        static_cast<char*>(total > 0 ? call([&] { return palloc_extended(total, MCXT_ALLOC_HUGE); }) : nullptr);
    for (size_t i = 0; copy != nullptr && i < types.size(); i++)
        if (const size_t size = size_of(i); size > 0) {
            cells[i].value = PointerGetDatum(memcpy(copy, DatumGetPointer(cells[i].value), size));
            copy += MAXALIGN(size);
        }
}

Rows::Rows(const Types& types, int kilobytes) : cells_(types.size())
{
    const Within within(arena_);
    TupleDesc description = describe(types);
    call([&] {
        in_ = MakeSingleTupleTableSlot(description, &TTSOpsVirtual);
        out_ = MakeSingleTupleTableSlot(description, &TTSOpsMinimalTuple);
        store_ = tuplestore_begin_heap(false, false, kilobytes);
    });
}

Rows::~Rows()
{
    release([&] { tuplestore_end(store_); });
}

void Rows::add(const Cell* cells)
{
    call([&] {
        store_cells(in_, cells);
        tuplestore_puttupleslot(store_, in_);
    });
    size_++;
}

const Cell* Rows::next()
{
    const Within within(arena_);
    return call([&]() -> const Cell* {
        CHECK_FOR_INTERRUPTS();
        if (!tuplestore_gettupleslot(store_, true, false, out_))
            return nullptr;
        load_cells(out_, cells_.data());
        return cells_.data();
    });
}

void Rows::rewind()
{
    call([&] { tuplestore_rescan(store_); });
}

void ResultSet::add(const std::vector<Cell>& row) const
{
    call([&] {
        auto* values = static_cast<Datum*>(palloc(row.size() * sizeof(Datum)));
        auto* nulls = static_cast<bool*>(palloc(row.size()));
        for (size_t i = 0; i < row.size(); i++) {
            values[i] = row[i].value;
            nulls[i] = row[i].isnull;
        }
        tuplestore_putvalues(store, description, values, nulls);
        pfree(values);
        pfree(nulls);
    });
}

} // namespace scd2::pg
