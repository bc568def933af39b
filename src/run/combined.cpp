#include "run/combined.h"

#include "combine/changes.h"
#include "combine/periods.h"
#include "definition/soundness.h"
#include "pg/stale.h"
#include "run/guards.h"
#include "run/refusals.h"

namespace scd2::run {

namespace {

// Keys pass between the two tables with no cast.
bool holds_alike(const pg::Type& ours, const pg::Type& theirs)
{
    const auto is_text = [](const pg::Type& type) { return type.oid == TEXTOID || type.oid == VARCHAROID; };
    return (is_text(ours) && is_text(theirs)) || ours.same_as(theirs) || (ours.oid == theirs.oid && ours.modifier < 0);
}

timeline::Policy restating(const Load& load, const definition::Shape& shape, bool explain)
{
    timeline::Rules rules = shape.table_rules(load.definition);
    rules.explain = explain;
    rules.pruned_before = combine::horizon_of(*load.combination, load.definition, shape.layout.window());
    rules.number_gaps |= rules.pruned_before != timeline::dawn;
    const pg::Strings& ignored = load.definition.options->ignore;
    rules.keeps_seams = std::any_of(ignored.begin(), ignored.end(), [&](const std::string& name) {
        return load.definition.target.find(name) != nullptr;
    });
    timeline::Delivery delivery;
    delivery.kind = timeline::SourceKind::Periods;
    delivery.periods = timeline::Duration::Whole;
    delivery.as_of = load.calendar.time;
    delivery.has_times = true;
    delivery.on_missing = load.on_missing();
    return {std::move(rules), std::move(delivery), {}};
}

// A run between emptying the first input and loading it again would leave no version standing.
void refuse_emptied_input(const Load& load, const store::Counts& counts)
{
    const definition::Definition& first = load.combination->inputs()[0].definition;
    const definition::TargetState& state = first.state.of_target();
    if (counts.closed > 0 && !load.request.force && (state.filled || state.truncated_after > 0) &&
        !definition::has_rows(first))
        pg::refuse(ERRCODE_DATA_EXCEPTION, "source " + first.target.label() + " is empty",
                   "The run would make every version of " + load.definition.target.label() + " an empty interval.",
                   "Load that table first. Only if its whole history is really gone, pass force => true.");
}

} // namespace

std::optional<combine::Combination> open_combination(definition::Definition& definition, const Request& request)
{
    if (definition.options->combine.empty())
        return std::nullopt;
    const std::string label = definition.target.label();
    for (const auto& [name, given] : {std::pair("source", request.source.has_value()),
                                      {"as_of", request.as_of.given() && !request.one_of_many},
                                      {"scope", request.scope.has_value()},
                                      {"on_missing", request.on_missing.has_value()},
                                      {"on_late", request.on_late.has_value()}})
        if (given)
            pg::refuse(ERRCODE_INVALID_PARAMETER_VALUE,
                       std::string(name) + " has no meaning for combined table " + label,
                       "It takes its rows and their times from " + definition.options->combine + ".", "Leave it out.");
    std::optional<combine::Combination> combination(std::in_place, definition.target, definition.options);
    combination->record(definition.options);
    return combination;
}

pg::Columns combined_key(const combine::Combination& combination, const definition::Definition& definition,
                         const definition::Shape& shape, const definition::Match& match)
{
    const combine::Input& first = combination.inputs()[0];
    pg::Columns key;
    for (const size_t offered : first.joined_on)
        for (const pg::Column& column : shape.key.columns())
            if (const auto from = match.positions.find(column.name);
                from != match.positions.end() && from->second == offered)
                key.push_back(column);
    if (key.size() != first.key.size() || key.size() != shape.key.size())
        pg::refuse(ERRCODE_INVALID_PARAMETER_VALUE,
                   "the key of " + definition.target.label() + " must be that of " + first.table().label(),
                   "It is (" + pg::join(definition.key()) + "), and not (" + pg::join(combination.key()) + ").",
                   "Call scd2.define with combine => " + pg::literal(definition.options->combine) +
                       " and with no key.");
    for (size_t part = 0; part < key.size(); part++)
        if (const pg::Type theirs = first.key[part].type.base(); !holds_alike(key[part].type.base(), theirs))
            pg::refuse(ERRCODE_DATATYPE_MISMATCH,
                       "key column " + pg::quoted(key[part].name) + " is of type " + key[part].type.name() + " in " +
                           definition.target.label() + ", and of type " + theirs.name() + " in " +
                           first.table().label(),
                       "", "Give both the type that holds all their keys, with ALTER TABLE.");
    return key;
}

std::string restate(const Load& load, const definition::Shape& shape, const target::Scopes& scopes,
                    const std::optional<pg::ResultSet>& changes, engine::Engine& engine, store::Run& log,
                    pg::Progress& progress)
{
    const combine::Combination& combination = *load.combination;
    const definition::Definition& definition = load.definition;
    if (definition.state.of_target().confirm_missing && load.prepared.has_rows && !load.request.force)
        pg::refuse(
            ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
            "the first run with combine would replace the versions of " + definition.target.label(),
            "Whatever its inputs do not say, also of the past, would become an empty interval.",
            "scd2.merge with dry_run => true and force => true lists the changes. Only if all of them are right, "
            "pass force => true for this one run.");
    const pg::Columns key = combined_key(combination, definition, shape, load.match);
    std::vector<size_t> key_fields;
    for (const pg::Column& column : key)
        key_fields.push_back(shape.find(column.name).value());
    std::set<size_t> wanted;
    for (const auto& entry : load.match.positions)
        wanted.insert(entry.second);
    diff::Reader reader(definition, shape, load.source, load.match, load.expressions, scopes, false);

    // A snapshot from before these locks could miss the rows of a TRUNCATE and load.
    for (const combine::Input& input : combination.inputs()) {
        pg::lock_family(input.table().oid, AccessShareLock);
        pg::refuse_if_stale(input.table().oid);
    }
    const pg::FreshSnapshot snapshot;
    const timeline::Policy policy = restating(load, shape, changes.has_value());
    combine::Changes changed(combination, definition, key,
                             {load.request.force || !load.prepared.has_rows, load.request.dry_run});
    combine::Periods periods(combination, wanted, changed.keys(), reader, shape, std::move(key_fields));
    engine.take(periods, policy, Watch(load, shape, policy, 0, changes, nullptr), load.prepared.has_rows, progress);
    refuse_emptied_input(load, engine.tally().counts);
    check_guards(load, shape, scopes, engine.tally());

    log.counts = engine.tally().counts;
    log.counts.source_rows = periods.count();
    log.earliest = DT_NOBEGIN;
    return changed.seen();
}

} // namespace scd2::run
