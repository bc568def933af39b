// Rows that start with a place, kept so that a writer visits each page of the table at most twice.
#pragma once

#include "definition/locator.h"
#include "pg/sorted_rows.h"

namespace scd2::write {

class PlacedRows : pg::Pinned {
public:
    // A row is a place, and then a value for each column.
    explicit PlacedRows(const definition::Locator& locator, const pg::Columns& columns = {});

    void add(const Cell* row);
    int64_t size() const { return size_; }

    // Use one of these two, and add nothing afterwards. The first gives null at the end.
    const Cell* next();
    pg::Rows& for_statement();

private:
    const pg::Table& table_;
    pg::Types types_;
    pg::Rows first_; // for as long as they come in order, which spares most large runs a sort
    std::optional<pg::SortedRows> rest_;
    std::vector<Cell> ranked_; // one of those, followed by its rank
    int64_t last_page_ = 0;
    int64_t size_ = 0;
    int64_t read_ = 0;
};

} // namespace scd2::write
