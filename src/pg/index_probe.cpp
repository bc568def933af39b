#include "pg/index_probe.h"

#include "pg/scans.h"

namespace scd2::pg {

namespace {

// Stepping over this many entries costs about as much as a search from the root.
constexpr int entries_per_search = 12;
constexpr int most_entries_to_pass = 8 * entries_per_search;

// Pruning makes room to close a row on its own page, which takes less space and WAL than a move. But it reads every
// row of the page, so it pays only if several have died since the last time.
bool is_turn_to_prune(ItemPointer place)
{
    constexpr int rows_per_pruning = 4;
    return ItemPointerGetOffsetNumber(place) % rows_per_pruning == 0;
}

// Raises.
ScanKeyData scan_key(Relation index, int column, StrategyNumber strategy)
{
    const Oid type = index->rd_opcintype[column];
    const Oid function =
        get_opcode(get_opfamily_member(index->rd_opfamily[column], type, type, static_cast<int16>(strategy)));
    ScanKeyData key;
    ScanKeyEntryInitialize(&key, 0, static_cast<AttrNumber>(column + 1), strategy, InvalidOid,
                           index->rd_indcollation[column], function, 0);
    return key;
}

} // namespace

IndexProbe::IndexProbe(Oid table, Oid index, size_t width) : table_(table), index_(index), keys_(width)
{
    const OpenRelation rows(table, NoLock);
    const OpenRelation tree(index, AccessShareLock);
    const int16* numbers = tree->rd_index->indkey.values;
    columns_.assign(numbers, numbers + width);
    call([&] {
        for (size_t i = 0; i < width; i++)
            keys_[i] = scan_key(tree.get(), static_cast<int>(i), BTEqualStrategyNumber);
        if (width == 1 && TupleDescAttr(tree->rd_att, 0)->attbyval && tree->rd_indoption[0] == 0)
            at_most_ = scan_key(tree.get(), 0, BTLessEqualStrategyNumber);
        // A copy is not reference-counted, so the slot needs no release.
        found_ = MakeSingleTupleTableSlot(CreateTupleDescCopyConstr(rows->rd_att), table_slot_callbacks(rows.get()));
    });
}

IndexProbe::Open::Open(IndexProbe& probe) : probe_(probe), table_(probe.table_, NoLock) {}

void IndexProbe::Open::begin_scan()
{
    const int count = static_cast<int>(probe_.keys_.size());
    Relation index = index_.emplace(probe_.index_, AccessShareLock).get();
    scan_ = call([&] { return begin_index_scan(table_.get(), index, snapshot_, count); });
    scan_->xs_want_itup = entries_to_pass_ > 0;
}

IndexProbe::Open::~Open()
{
    // An abort releases the slot's buffer, which the slot must not release again.
    if (std::uncaught_exceptions() > 0 && TTS_IS_BUFFERTUPLE(probe_.found_))
        reinterpret_cast<BufferHeapTupleTableSlot*>(probe_.found_)->buffer = InvalidBuffer;
    release([&] {
        ExecClearTuple(probe_.found_);
        if (scan_ != nullptr)
            index_endscan(scan_);
    });
}

void IndexProbe::Open::expect_descending()
{
    if (probe_.at_most_ && scan_ == nullptr && table_->rd_tableam == GetHeapamTableAmRoutine())
        entries_to_pass_ = most_entries_to_pass;
}

// This and the next three raise.
int IndexProbe::Open::compare(Datum a, Datum b) const
{
    Relation index = scan_->indexRelation;
    return DatumGetInt32(FunctionCall2Coll(index_getprocinfo(index, 1, BTORDER_PROC), index->rd_indcollation[0], a, b));
}

// With the key that is sought. Negative also if there is no next entry.
int IndexProbe::Open::compare_next_entry()
{
    if (!on_entry_ && !ended_) {
        on_entry_ = index_getnext_tid(scan_, BackwardScanDirection) != nullptr;
        ended_ = !on_entry_;
    }
    bool null = false;
    return ended_ ? -1 : compare(index_getattr(scan_->xs_itup, 1, scan_->xs_itupdesc, &null), sought_.value_or(0));
}

// False if the key is not a little below the last.
bool IndexProbe::Open::walk_to(Datum key)
{
    if (sought_ && compare(key, *sought_) >= 0)
        return false;
    if (!sought_ && probe_.at_most_) {
        probe_.at_most_->sk_argument = key;
        index_rescan(scan_, &*probe_.at_most_, 1, nullptr, 0);
    }
    sought_ = key;
    entries_to_pass_ = std::min(entries_to_pass_ + entries_per_search, most_entries_to_pass);
    for (; compare_next_entry() > 0; on_entry_ = false)
        if (--entries_to_pass_ == 0)
            return false;
    return true;
}

ItemPointer IndexProbe::Open::next_place()
{
    if (!sought_)
        return index_getnext_tid(scan_, BackwardScanDirection);
    if (compare_next_entry() != 0)
        return nullptr;
    on_entry_ = false;
    return &scan_->xs_heaptid;
}

void IndexProbe::Open::seek(const Cell* row, const std::vector<size_t>& positions)
{
    std::vector<ScanKeyData>& keys = probe_.keys_;
    for (size_t i = 0; i < keys.size(); i++) {
        keys[i].sk_argument = row[positions[i]].value;
        keys[i].sk_flags = row[positions[i]].isnull ? SK_ISNULL | SK_SEARCHNULL : 0;
    }
    // The index keeps what it allocates from one search to the next.
    const Within within(context_);
    if (scan_ == nullptr)
        begin_scan();
    if (entries_to_pass_ > 0 && keys[0].sk_flags == 0 && call([&] { return walk_to(keys[0].sk_argument); }))
        return;
    entries_to_pass_ = 0;
    sought_.reset();
    scan_->xs_want_itup = false;
    call([&] { index_rescan(scan_, keys.data(), static_cast<int>(keys.size()), nullptr, 0); });
}

TupleTableSlot* IndexProbe::Open::at(ItemPointerData place)
{
    return call([&] {
        return table_tuple_fetch_row_version(table_.get(), &place, snapshot_, probe_.found_) ? probe_.found_ : nullptr;
    });
}

TupleTableSlot* IndexProbe::Open::next()
{
    const Within within(context_);
    const bool is_heap = table_->rd_tableam == GetHeapamTableAmRoutine();
    return call([&]() -> TupleTableSlot* {
        CHECK_FOR_INTERRUPTS();
        if (!is_heap)
            return index_getnext_slot(scan_, BackwardScanDirection, probe_.found_) ? probe_.found_ : nullptr;
        // The second fetch follows a chain of updates, and first prunes the page.
        while (ItemPointer place = next_place())
            if ((!is_turn_to_prune(place) &&
                 table_tuple_fetch_row_version(table_.get(), place, snapshot_, probe_.found_)) ||
                index_fetch_heap(scan_, probe_.found_))
                return probe_.found_;
        return nullptr;
    });
}

} // namespace scd2::pg
