#include "write/placed_rows.h"

namespace scd2::write {

PlacedRows::PlacedRows(const definition::Locator& locator, const pg::Columns& columns)
    : table_(locator.table()), types_(locator.types(columns)), first_(types_)
{
}

void PlacedRows::add(const Cell* row)
{
    if (!rest_ && table_.is_local()) {
        const auto* tid = reinterpret_cast<ItemPointer>(DatumGetPointer(row[1].value));
        const std::pair page(DatumGetObjectId(row[0].value), ItemPointerGetBlockNumber(tid));
        if (std::exchange(last_page_, page) > page)
            rest_.emplace(types_, table_.has_children ? std::vector<size_t>{0, 1} : std::vector<size_t>{1},
                          pg::work_mem_share(4));
    }
    if (rest_)
        rest_->add(row);
    else
        first_.add(row);
    size_++;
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
