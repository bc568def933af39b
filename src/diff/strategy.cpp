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

bool is_large_selection(const definition::Source& source)
{
    const std::optional<Selection> selection = Selection::of(source);
    return selection && TableScan::can_share(*selection);
}

} // namespace

bool is_scanned_directly(const definition::Source& source)
{
    return source.table() && TableScan::can_read(*source.table());
}

Strategy choose_strategy(const Task& task, std::optional<Baseline>& baseline)
{
    const pg::Table& target = task.definition.target;
    const bool every_row = task.policy.needs_every_row();
    const bool partial = !task.policy.ends_missing_keys();

    if (!task.has_versions)
        return task.reader.is_plain() && is_scanned_directly(task.source) && task.rejects == nullptr &&
                       task.shape.key.digest_follows_equality()
                   ? Strategy::Stream
                   : Strategy::EveryRow;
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

    baseline.emplace(task.definition, task.shape, task.scopes, task.policy.compare_at(), !every_row);
    if (partial && task.source.expected_rows() * rows_per_lookup < baseline->expected_rows())
        return Strategy::EveryRow;
    if (every_row)
        return Strategy::EveryKey;
    if (task.reader.can_compare_in_place() && (is_scanned_directly(task.source) || is_large_selection(task.source)))
        return Strategy::HashTable;
    return task.reader.can_miss_equal_rows() && Sieve::serves(task) ? Strategy::HashPlan : Strategy::HashQuery;
}

} // namespace scd2::diff
