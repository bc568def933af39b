#include "run/load.h"

#include "definition/combinations.h"
#include "store/marks.h"
#include "store/runs.h"

namespace scd2::run {

using definition::choice;
using timeline::Coverage;
using timeline::OnLate;
using timeline::OnMissing;

namespace {

timeline::Delivery delivery_of(const Load& load, const definition::Shape& shape, const target::Scopes& scopes)
{
    const definition::Options& options = load.definition.options;
    timeline::Delivery delivery;
    delivery.kind = load.source_kind();
    delivery.on_missing = load.on_missing();
    delivery.coverage = delivery.on_missing == OnMissing::Keep || delivery.kind == timeline::SourceKind::Snapshots
                            ? Coverage::None
                        : shape.scope.empty() ? Coverage::AllKeys
                                              : Coverage::Scopes;
    delivery.as_of = load.calendar.time;
    delivery.has_times = options.has_row_times();
    // A reload forgets its rows, and with them their order.
    delivery.has_order = options.ranking().given() && options.mode != definition::Mode::Reload;
    delivery.usual_on_late = options.on_late;
    delivery.on_late = choice<OnLate>("on_late", load.request.on_late);
    for (const std::string& name : load.match.lacking)
        delivery.lacking.push_back(shape.find(name).value());
    std::sort(delivery.lacking.begin(), delivery.lacking.end());
    delivery.lacks_until = load.lacks_until(shape.layout.window());
    delivery.late_may_lack = !load.has_events() || load.lacks_only_young_columns();
    delivery.in_order = load.request.is_live();
    delivery.sequenced = options.sequence_by.given();
    delivery.partial = options.has_partial_rows();
    delivery.truncates = options.truncated_when.given();
    delivery.sets_aside = options.max_rejected > 0;
    delivery.remembers_boundaries = delivery.kind != timeline::SourceKind::Periods;
    if (scopes.settled())
        delivery.scopes = scopes.ids();
    return delivery;
}

timeline::Earlier earlier_of(const Load& load, const definition::Shape& shape)
{
    const definition::State& state = load.definition.state;
    // Captured changes do not move the state on.
    const timeline::Instant newest = load.definition.options->capture ? timeline::forever : state.of_scopes().newest;
    timeline::Earlier earlier{load.calendar.scopes, young_columns(load.definition, shape), newest};
    const timeline::Instant now = load.calendar.time.instant;
    earlier.has_later_cuts = state.of_scopes().remembers && now < newest && !load.has_events() &&
                             !load.request.is_live() && store::has_cuts_after(load.definition.target.oid, now);
    for (auto& entry : earlier.scopes)
        for (timeline::Mark& snapshot : entry.second.snapshots)
            if (const auto found = load.calendar.lacking.find(snapshot.run); found != load.calendar.lacking.end())
                for (size_t field = 0; field < shape.field_count(); field++)
                    if (pg::contains(found->second, shape.columns[field].name))
                        snapshot.lacking.push_back(field);
    if (!earlier.young_columns.empty())
        for (const auto& [scope, run] : store::last_complete_runs(load.definition)) {
            earlier.scopes[scope].last_complete_run = run;
            earlier.scopes[scope].has_run = true;
        }
    return earlier;
}

} // namespace

std::vector<timeline::YoungColumn> young_columns(const definition::Definition& definition,
                                                 const definition::Shape& shape)
{
    std::vector<timeline::YoungColumn> young;
    for (const definition::KnownColumn& column : definition.state.of_target().columns)
        if (const auto field = column.since_run != 0 ? shape.find(column.name) : std::nullopt)
            young.push_back({*field, column.since_run, column.since});
    return young;
}

OnMissing Load::on_missing() const
{
    return choice<OnMissing>("on_missing", request.on_missing).value_or(definition.options->usual_on_missing());
}

timeline::Time Load::lacks_until(const definition::Window& window) const
{
    timeline::Time until{match.lacking.empty() ? timeline::dawn : timeline::forever, 0};
    for (const definition::KnownColumn& column : match.known) {
        if (!pg::contains(match.lacking, column.name))
            continue;
        // An adopted table had its columns before any run.
        const bool inherited = column.since_run <= 0 && definition.state.of_target().adopted;
        const TimestampTz earliest =
            inherited ? DT_NOBEGIN : store::earliest_with(definition, column, has_events()).value_or(DT_NOEND);
        // No input has had it yet. But if the stored source lacks it, it has lost it.
        if (earliest == DT_NOEND && !reads_stored_source())
            continue;
        until = std::min(until, TIMESTAMP_NOT_FINITE(earliest) ? timeline::Time{timeline::dawn, 0}
                                                               : window.place({value::Moment::Kind::Exact, earliest}));
    }
    return until;
}

bool Load::lacks_only_young_columns() const
{
    return std::all_of(match.known.begin(), match.known.end(), [&](const definition::KnownColumn& column) {
        return column.since_run != 0 || !pg::contains(match.lacking, column.name);
    });
}

Load describe_load(const Request& request, const target::Target& target, const definition::Source& source,
                   Prepared prepared)
{
    const definition::Definition& definition = target.definition;
    const auto scope = target.hold().is_shared() ? std::optional(target.hold().scope) : std::nullopt;
    Calendar calendar = read_calendar(definition, target.shape().layout.window(), request, scope);
    definition::SourceExpressions expressions(definition.options, source);
    definition::Match match = target.match(source, expressions);
    return {request, definition, source, prepared, std::move(calendar), std::move(expressions), std::move(match)};
}

timeline::Policy policy_of(const Load& load, const definition::Shape& shape, const target::Scopes& scopes, bool explain)
{
    timeline::Delivery delivery = delivery_of(load, shape, scopes);
    definition::check_run_choices(load.definition, delivery.on_missing, delivery.on_late);
    timeline::Rules rules = shape.table_rules(load.definition);
    rules.explain = explain;
    return {std::move(rules), std::move(delivery), earlier_of(load, shape)};
}

} // namespace scd2::run
