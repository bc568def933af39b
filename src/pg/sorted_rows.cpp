#include "pg/sorted_rows.h"

namespace scd2::pg {

namespace {

constexpr size_t most_held_bytes = size_t{4} << 20;
constexpr size_t rows_in_block = 64;
constexpr size_t lookahead = 4;

// Raises.
Oid less_than(const Type& type)
{
    return lookup_type_cache(type.oid, TYPECACHE_LT_OPR)->lt_opr;
}

bool is_plain_integer(const Type& type)
{
    return sizeof(Datum) == sizeof(int64_t) && (type.oid == INT2OID || type.oid == INT4OID || type.oid == INT8OID);
}

} // namespace

SortedRows::SortedRows(const Types& types, const std::vector<size_t>& order, int kilobytes)
    : types_(types), order_(order), kilobytes_(kilobytes)
{
    // The server has shortcuts for long values.
    if (order.empty() || !std::all_of(order.begin(), order.end(), [&](size_t i) { return types[i].by_value; }))
        begin_packing();
}

SortedRows::~SortedRows()
{
    if (sort_ != nullptr)
        release([&] { tuplesort_end(sort_); });
}

void SortedRows::begin_packing()
{
    const Within within(arena_);
    TupleDesc description = describe(types_);
    cells_.resize(types_.size());
    call([&] {
        in_ = MakeSingleTupleTableSlot(description, &TTSOpsVirtual);
        out_ = MakeSingleTupleTableSlot(description, &TTSOpsMinimalTuple);
        auto* numbers = static_cast<AttrNumber*>(palloc(order_.size() * sizeof(AttrNumber)));
        auto* operators = static_cast<Oid*>(palloc(order_.size() * sizeof(Oid)));
        auto* collations = static_cast<Oid*>(palloc(order_.size() * sizeof(Oid)));
        auto* nulls_first = static_cast<bool*>(palloc0(order_.size()));
        for (size_t i = 0; i < order_.size(); i++) {
            numbers[i] = static_cast<AttrNumber>(order_[i] + 1);
            operators[i] = less_than(types_[order_[i]]);
            collations[i] = types_[order_[i]].collation;
        }
        sort_ = tuplesort_begin_heap(description, static_cast<int>(order_.size()), numbers, operators, collations,
                                     nulls_first, kilobytes_, nullptr, TUPLESORT_NONE);
    });
    for (const Held& held : std::exchange(held_, {}))
        pack(held.row);
    if (held_memory_ != nullptr)
        MemoryContextDelete(std::exchange(held_memory_, nullptr));
}

void SortedRows::pack(const Cell* cells)
{
    call([&] {
        store_cells(in_, cells);
        tuplesort_puttupleslot(sort_, in_);
    });
}

void SortedRows::hold(const Cell* cells)
{
    if (held_memory_ == nullptr)
        held_memory_ =
            call([&] { return AllocSetContextCreateInternal(arena_.get(), "scd2 rows", ALLOCSET_DEFAULT_SIZES); });
    const Within within(held_memory_);
    if (held_.size() % rows_in_block == 0)
        room_ = static_cast<Cell*>(call([&] { return palloc(rows_in_block * types_.size() * sizeof(Cell)); }));
    Cell* row = std::exchange(room_, std::copy_n(cells, types_.size(), room_));
    keep_values(types_, row);
    held_.push_back({row[order_[0]], row});
}

void SortedRows::add(const Cell* cells)
{
    size_++;
    if (sort_ != nullptr)
        return pack(cells);
    hold(cells);
    if (MemoryContextMemAllocated(held_memory_, false) > std::min(most_held_bytes, size_t{512} * kilobytes_))
        begin_packing();
}

// Raises.
int SortedRows::compare(const void* a, const void* b, void* self)
{
    const auto* rows = static_cast<const SortedRows*>(self);
    int order = 0;
    for (size_t i = 0; order == 0 && i < rows->order_.size(); i++) {
        const auto cell_of = [&](const void* item) {
            const auto* held = static_cast<const Held*>(item);
            return i == 0 ? held->first : held->row[rows->order_[i]];
        };
        const Cell first = cell_of(a);
        const Cell second = cell_of(b);
        order = ApplySortComparator(first.value, first.isnull, second.value, second.isnull, &rows->comparers_[i]);
    }
    return order;
}

// Inlined comparisons take a third of the time of the server's.
void SortedRows::sort_by_integers()
{
    // With its sign in the highest bit, and NULL last.
    const auto rank = [&](Cell value, size_t part) {
        const int unused_bits = BITS_PER_BYTE * (static_cast<int>(sizeof(int64_t)) - types_[order_[part]].length);
        return std::pair(value.isnull, value.isnull ? 0 : static_cast<int64_t>(uint64_t{value.value} << unused_bits));
    };
    for (Held& held : held_)
        held.first = {static_cast<Datum>(rank(held.first, 0).second), held.first.isnull};
    std::sort(held_.begin(), held_.end(), [&](const Held& a, const Held& b) {
        if (a.first.isnull != b.first.isnull)
            return b.first.isnull;
        if (a.first.value != b.first.value)
            return static_cast<int64_t>(a.first.value) < static_cast<int64_t>(b.first.value);
        for (size_t part = 1; part < order_.size(); part++)
            if (const auto first = rank(a.row[order_[part]], part), second = rank(b.row[order_[part]], part);
                first != second)
                return first < second;
        return false;
    });
}

void SortedRows::sort()
{
    if (std::exchange(sorted_, true))
        return;
    if (sort_ != nullptr)
        return call([&] { tuplesort_performsort(sort_); });
    if (held_.size() < 2)
        return;
    if (std::all_of(order_.begin(), order_.end(), [&](size_t i) { return is_plain_integer(types_[i]); }))
        return sort_by_integers();
    const Within within(arena_);
    call([&] {
        comparers_ = static_cast<SortSupport>(palloc0(order_.size() * sizeof(SortSupportData)));
        for (size_t i = 0; i < order_.size(); i++) {
            comparers_[i].ssup_cxt = CurrentMemoryContext;
            comparers_[i].ssup_collation = types_[order_[i]].collation;
            PrepareSortSupportFromOrderingOp(less_than(types_[order_[i]]), &comparers_[i]);
        }
        qsort_arg(held_.data(), held_.size(), sizeof(Held), compare, this);
    });
}

const Cell* SortedRows::next()
{
    sort();
    check_interrupts();
    for (size_t i = 0; read_ + lookahead < held_.size() && i < types_.size(); i += cells_in_line)
        __builtin_prefetch(held_[read_ + lookahead].row + i);
    if (sort_ == nullptr)
        return current_ = read_ < held_.size() ? held_[read_++].row : nullptr;
    return current_ = call([&]() -> const Cell* {
               if (!tuplesort_gettupleslot(sort_, true, false, out_, nullptr))
                   return nullptr;
               load_cells(out_, cells_.data());
               return cells_.data();
           });
}

void SortedRows::keep_current(Cell* cells)
{
    std::copy_n(current_, types_.size(), cells);
    keep_values(types_, cells);
}

bool SortedRows::spilled()
{
    sort();
    if (sort_ == nullptr)
        return false;
    TuplesortInstrumentation statistics{};
    call([&] { tuplesort_get_stats(sort_, &statistics); });
    return statistics.spaceType == SORT_SPACE_TYPE_DISK;
}

} // namespace scd2::pg
