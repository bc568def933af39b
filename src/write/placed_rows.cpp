#include "write/placed_rows.h"

namespace scd2::write {

namespace {

constexpr int offset_bits = 11;
constexpr int block_bits = 32;

// One number sorts faster than a table and a tid. Two tables that it cannot tell apart only take turns.
int64_t rank_of(const Cell* place)
{
    const auto* tid = reinterpret_cast<ItemPointer>(DatumGetPointer(place[1].value));
    const uint64_t page = uint64_t{DatumGetObjectId(place[0].value)} << block_bits | ItemPointerGetBlockNumber(tid);
    return static_cast<int64_t>((page << offset_bits | ItemPointerGetOffsetNumber(tid)) & PG_INT64_MAX);
}

} // namespace

PlacedRows::PlacedRows(const definition::Locator& locator, const pg::Columns& columns)
    : table_(locator.table()), types_(locator.types(columns)), first_(types_)
{
}

void PlacedRows::add(const Cell* row)
{
    size_++;
    const int64_t rank = table_.is_local() ? rank_of(row) : 0;
    if (!rest_ && std::exchange(last_page_, rank >> offset_bits) > rank >> offset_bits) {
        pg::Types types = types_;
        types.push_back(pg::Type::of(INT8OID));
        rest_.emplace(types, std::vector{types_.size()}, pg::work_mem_share(4));
        ranked_.resize(types.size());
    }
    if (!rest_)
        return first_.add(row);
    *std::copy_n(row, types_.size(), ranked_.begin()) = cell(Int64GetDatum(rank));
    rest_->add(ranked_.data());
}

const Cell* PlacedRows::next()
{
    if (read_++ < first_.size())
        return first_.next();
    return rest_ ? rest_->next() : nullptr;
}

pg::Rows& PlacedRows::for_statement()
{
    while (const Cell* row = rest_ ? rest_->next() : nullptr)
        first_.add(row);
    rest_.reset();
    return first_;
}

} // namespace scd2::write
