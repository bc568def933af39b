#include "store/journal.h"

#include "store/own_table.h"
#include "store/owner.h"

namespace scd2::store {

using pg::bigint_parameter;
using pg::table_parameter;
using pg::text_parameter;

namespace {

pg::Parameter cells_parameter(const std::vector<Cell>& cells)
{
    return {TEXTARRAYOID, cell(pg::array_datum(cells, TEXTOID))};
}

} // namespace

void save_pages(Oid target, const std::vector<const JournalPage*>& pages)
{
    static constexpr OwnTable journal{"journal", nullptr,
                                      "page_id, run_id, target, step, identifying, kind, columns, cells"};
    if (pages.empty())
        return;
    const Oid sequence = own_object("page_id_seq");
    std::vector<pg::Parameters> rows;
    for (const JournalPage* page : pages)
        rows.push_back({bigint_parameter(pg::call([&] { return nextval_internal(sequence, false); })),
                        bigint_parameter(page->run),
                        table_parameter(target),
                        {INT4OID, cell(Int32GetDatum(page->step))},
                        {INT4OID, cell(Int32GetDatum(static_cast<int32>(page->identifying)))},
                        {CHAROID, cell(CharGetDatum(static_cast<char>(page->kind)))},
                        {TEXTARRAYOID, cell(pg::text_array(page->columns))},
                        cells_parameter(page->cells)});
    journal.insert(rows);
}

std::vector<int64_t> pages_after(Oid target, int64_t run, const OnlyRuns& only)
{
    std::vector<int64_t> pages;
    for (const pg::Record& row : query("SELECT page_id FROM scd2.journal WHERE target = $1 AND run_id > $2" AMONG_RUNS(
                                           "$3") " ORDER BY run_id DESC, step DESC, page_id",
                                       {table_parameter(target), bigint_parameter(run), runs_parameter(only)}))
        pages.push_back(row.bigint(0));
    return pages;
}

JournalPage load_page(int64_t id)
{
    const pg::Record row = query("SELECT run_id, step::bigint, kind, columns, identifying::bigint, cells "
                                 "FROM scd2.journal WHERE page_id = $1",
                                 {bigint_parameter(id)})
                               .at(0);
    return {row.bigint(0),
            static_cast<int32_t>(row.bigint(1)),
            static_cast<JournalPage::Kind>(DatumGetChar(row.datum(2))),
            pg::from_text_array(row.datum(3)),
            static_cast<size_t>(row.bigint(4)),
            pg::array_cells(row.datum(5))};
}

void replace_cells(int64_t id, const std::vector<Cell>& cells)
{
    query("UPDATE scd2.journal SET cells = $2 WHERE page_id = $1", {bigint_parameter(id), cells_parameter(cells)});
}

void drop_pages(Oid target, int64_t after, int64_t until, const OnlyRuns& only)
{
#define OF_RUNS "WHERE target = $1 AND run_id > $2 AND run_id <= $3" AMONG_RUNS("$4")
    query("WITH consumed AS (DELETE FROM scd2.consumed_page " OF_RUNS ") DELETE FROM scd2.journal " OF_RUNS,
          {table_parameter(target), bigint_parameter(after), bigint_parameter(until), runs_parameter(only)});
}

void rename_in_pages(Oid target, const std::string& from, const std::string& to)
{
    query("UPDATE scd2.journal SET columns = array_replace(columns, $2, $3) WHERE target = $1 AND $2 = ANY (columns)",
          {table_parameter(target), text_parameter(from), text_parameter(to)});
}

} // namespace scd2::store
