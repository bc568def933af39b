#include "diff/strategy.h"

#include "diff/sieve.h"
#include "diff/sql_join.h"

namespace scd2::diff {

int form_setting = static_cast<int>(Form::Auto);

namespace {

// Looking a key up costs about as much as scanning this many current rows.
constexpr double rows_per_lookup = 32;
// Looking this many keys up on other servers costs about as much as creating a table there.
constexpr double least_rows_to_copy = 10000;

bool wants_sql(const pg::Table& target)
{
    const auto form = static_cast<Form>(form_setting);
    return form == Form::Sql || (form == Form::Auto && !target.is_local());
}

std::vector<HashedColumn> source_columns(const Reader& reader, const std::vector<size_t>& fields)
{
    std::vector<HashedColumn> columns;
    for (const size_t field : fields) {
        const Reader::Step* step = reader.step_of(field);
        if (step == nullptr)
            throw std::logic_error("the source lacks a hashed column");
        columns.push_back({step->from, step->text_cast});
    }
    return columns;
}

// Null if the source's rows cannot be compared where they lie.
std::unique_ptr<TableScan> scan_of_rows(const Task& task)
{
    if (!task.reader.can_compare_in_place())
        return nullptr;
    const std::vector<HashedColumn> columns = source_columns(task.reader, task.shape.hashed());
    std::unique_ptr<TableScan> scan = TableScan::of_table(task.source, columns);
    if (!scan)
        scan = TableScan::of_selection(task.source, columns);
    if (!scan || !scan->casts_most_rows())
        return nullptr;
    if (const Node* time = task.reader.expressions().changed_at)
        scan->check_time(castNode(Var, time)->varattno - 1, time_check_of(task));
    return scan;
}

} // namespace

Strategy choose_strategy(const Task& task, Sides& sides)
{
    const pg::Table& target = task.definition.target;
    const bool every_row = task.policy.needs_every_row();
    const bool partial = !task.policy.ends_missing_keys();

    if (!task.has_versions) {
        if (task.reader.is_plain() && task.rejects == nullptr && task.shape.key.digest_follows_equality())
            sides.scan = TableScan::of_table(task.source, source_columns(task.reader, task.shape.key.positions()));
        return sides.scan ? Strategy::Stream : Strategy::EveryRow;
    }
    if (every_row && partial)
        return Strategy::EveryRow;

    if (!every_row && wants_sql(target) && SqlJoin::can_compare(task)) {
        if (Staging::in_place(task))
            return Strategy::JoinInPlace;
        const bool few = !target.is_local() && partial && task.source.expected_rows() < least_rows_to_copy;
        if (task.may_write && !few && Staging::can_copy(task))
            return Strategy::JoinWithCopy;
    }
    // A cluster does not estimate rows, and a partial source is seldom worth fetching every hash for.
    if (partial && (!target.is_local() || task.source.is_tiny()))
        return Strategy::EveryRow;

    Baseline& baseline =
        sides.baseline.emplace(task.definition, task.shape, task.scopes, task.policy.compare_at(), !every_row);
    if (partial && task.source.expected_rows() * rows_per_lookup < baseline.expected_rows())
        return Strategy::EveryRow;
    if (every_row)
        return Strategy::EveryKey;
    sides.scan = scan_of_rows(task);
    if (sides.scan)
        return Strategy::HashTable;
    return task.reader.can_miss_equal_rows() && Sieve::serves(task) ? Strategy::HashPlan : Strategy::HashQuery;
}

} // namespace scd2::diff
