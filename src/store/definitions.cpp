#include "store/definitions.h"

#include "store/combining.h"
#include "store/main_edits.h"
#include "store/options.h"
#include "store/own_table.h"
#include "store/owner.h"
#include "store/scope_state.h"

namespace scd2::store {

using definition::Definition;
using definition::KnownColumn;
using pg::bigint_parameter;
using pg::boolean_parameter;
using pg::table_parameter;
using pg::text_parameter;

namespace {

#define STATE_COLUMNS                                                                                                  \
    "enabled, adopted, sound, confirm_missing, filled, tidied, main, hash_signature, pruned_before, truncated_after, " \
    "ranked_after, retired_entity, retired_version, remembers, newest, undo_after"
constexpr OwnTable stored_state{"definition", nullptr, STATE_COLUMNS};
constexpr OwnTable stored_head{"definition", nullptr, STATE_COLUMNS ", revision"};
constexpr OwnTable scope_heads{"scope_state", "scope", "filled, remembers, newest"};

std::string revision_from(Datum uuid)
{
    return {DatumGetPointer(uuid), UUID_LEN};
}

Head head_from(const pg::Record& row)
{
    const Oid main = row.oid(6);
    const bool has_main = OidIsValid(main) && pg::kind_of(main) != '\0';
    return {revision_from(row.datum(16)),
            {row.boolean(0),
             row.boolean(1),
             row.boolean(2),
             row.boolean(3),
             row.boolean(4),
             row.boolean(5),
             has_main ? main : InvalidOid,
             row.text(7),
             row.bigint(8),
             row.bigint(9),
             row.bigint(10),
             {},
             row.bigint(11),
             row.bigint(12)},
            {row.boolean(13), row.bigint(14), row.bigint(15)}};
}

pg::Parameters state_parameters(const definition::TargetState& target, const definition::ScopeState& scopes)
{
    return {boolean_parameter(target.enabled),
            boolean_parameter(target.adopted),
            boolean_parameter(target.sound),
            boolean_parameter(target.confirm_missing),
            boolean_parameter(target.filled),
            boolean_parameter(target.tidied),
            table_parameter(target.main),
            text_parameter(target.hash_signature),
            bigint_parameter(target.pruned_before),
            bigint_parameter(target.truncated_after),
            bigint_parameter(target.ranked_after),
            bigint_parameter(target.retired_entity),
            bigint_parameter(target.retired_version),
            boolean_parameter(scopes.remembers),
            bigint_parameter(scopes.newest),
            bigint_parameter(scopes.undo_after)};
}

void save_columns(const Definition& definition)
{
    const pg::Parameter target = table_parameter(definition.target.oid);
    query("DELETE FROM scd2.known_column WHERE target = $1", {target});
    for (const KnownColumn& column : definition.state.of_target().columns)
        query("INSERT INTO scd2.known_column (target, name, use, source_type, source_modifier, since_run, since) "
              "VALUES ($1, $2, $3, $4, $5, $6, $7)",
              {target,
               text_parameter(column.name),
               text_parameter(std::string(1, static_cast<char>(column.use))),
               {OIDOID, cell(ObjectIdGetDatum(column.source_type))},
               bigint_parameter(column.source_modifier),
               bigint_parameter(column.since_run),
               bigint_parameter(column.since)});
}

} // namespace

bool is_installed()
{
    return OidIsValid(own_object("definition"));
}

bool is_defined(Oid target)
{
    return !query_any_release("SELECT FROM scd2.definition WHERE target = $1", {table_parameter(target)}).empty();
}

std::optional<Head> load_head(Oid target, std::optional<int64_t> scope)
{
    const pg::FreshSnapshot snapshot;
    std::optional<Head> head;
    std::optional<int64_t> newest;
    stored_head.scan(snapshot, target, OwnTable::all, [&](const pg::Record& row) {
        head = head_from(row);
        newest = row.optional_bigint(14);
        return false;
    });
    if (!head)
        return head;

    std::optional<bool> filled;
    bool remembers = false;
    scope_heads.scan(snapshot, target, scope ? OwnTable::Range{*scope, *scope} : OwnTable::all,
                     [&](const pg::Record& row) {
                         if (!row.null(0))
                             filled = filled.value_or(true) && row.boolean(0);
                         remembers |= row.boolean(1);
                         newest = std::max(newest, row.optional_bigint(2));
                         return true;
                     });
    head->target.filled = filled.value_or(head->target.filled);
    head->scopes.remembers |= remembers;
    head->scopes.newest = newest.value_or(0);
    return head;
}

Definition load_definition(pg::Table target, std::string* revision)
{
    Definition definition{std::move(target), {}, {}};
    if (!definition.target.exists())
        return definition;

    pg::Records found;
    std::optional<Head> head;
    // Until all its parts are of one revision.
    do {
        found = query("SELECT revision, o.*, name, use, source_type, source_modifier::bigint, since_run, since "
                      "FROM scd2.definition AS d "
                      "CROSS JOIN LATERAL (SELECT array_agg(key), array_agg(value) FROM jsonb_each_text(options)) AS o "
                      "LEFT JOIN scd2.known_column AS k ON k.target = d.target WHERE d.target = $1",
                      {table_parameter(definition.target.oid)});
        if (found.empty() || found[0].null(1))
            return definition;
        head = load_head(definition.target.oid);
    } while (!head || head->revision != revision_from(found[0].datum(0)));

    for (const pg::Record& row : found)
        if (!row.null(3))
            head->target.columns.push_back({row.text(3), static_cast<KnownColumn::Use>(row.text(4)[0]), row.oid(5),
                                            static_cast<int32>(row.bigint(6)), row.bigint(7), row.bigint(8)});
    definition.options = options_from(found[0], 1);
    definition.state = {std::move(head->target), head->scopes};
    if (revision != nullptr)
        *revision = head->revision;
    return definition;
}

void save_definition(const Definition& definition, const Definition& before)
{
    const pg::Parameter target = table_parameter(definition.target.oid);
    const definition::State& state = definition.state;
    const definition::KnownColumns& columns = state.of_target().columns;
    const definition::KnownColumns& columns_before = before.state.of_target().columns;
    const bool same_columns =
        std::is_permutation(columns.begin(), columns.end(), columns_before.begin(), columns_before.end());
    const bool revised = !same_columns || !(definition.options == before.options);
    if (revised)
        query("INSERT INTO scd2.definition (target, options) VALUES ($1, jsonb_object($2)) "
              "ON CONFLICT (target) DO UPDATE SET options = excluded.options, revision = DEFAULT",
              {target, options_parameter(definition.options)});
    stored_state.update(definition.target.oid, state_parameters(state.of_target(), state.of_scopes()));
    if (!same_columns)
        save_columns(definition);
    const auto of_runs = [](const definition::State& of) {
        return std::tuple(of.of_scopes().newest, of.of_scopes().remembers, of.of_target().filled);
    };
    if (!before.options->scope_by.empty() && of_runs(state) != of_runs(before.state))
        reset_scopes(definition.target.oid);
    if (definition.options->capture == definition::Timing::Commit)
        pg::call([&] { CacheInvalidateRelcacheByRelid(definition.target.oid); });
    if (revised && OidIsValid(state.of_target().main))
        note_edit(definition.target.oid);
}

void forget(Oid target)
{
    forget_combining(target);
    query("WITH columns AS (DELETE FROM scd2.known_column WHERE target = $1), "
          "runs AS (DELETE FROM scd2.run_log WHERE target = $1), marks AS (DELETE FROM scd2.mark WHERE target = $1), "
          "scopes AS (DELETE FROM scd2.scope_state WHERE target = $1), "
          "captured AS (DELETE FROM scd2.captured_table WHERE target = $1), "
          "queued AS (DELETE FROM scd2.queue WHERE target = $1), "
          "edits AS (DELETE FROM scd2.main_edit WHERE target = $1), "
          "rejects AS (DELETE FROM scd2.rejected_row WHERE target = $1), "
          "consumed AS (DELETE FROM scd2.consumed_page WHERE target = $1), "
          "journal AS (DELETE FROM scd2.journal WHERE target = $1) DELETE FROM scd2.definition WHERE target = $1",
          {table_parameter(target)});
}

void forget_dropped()
{
    // An older snapshot cannot tell which tables exist now.
    if (IsolationUsesXactSnapshot())
        return;
    for (const pg::Record& orphan : query("SELECT target FROM scd2.definition WHERE NOT EXISTS "
                                          "(SELECT FROM pg_class WHERE oid = target) FOR UPDATE SKIP LOCKED"))
        forget(orphan.oid(0));
}

std::vector<Oid> defined_targets()
{
    std::vector<Oid> targets;
    const pg::CatalogPath path;
    for (const pg::Record& row :
         query_any_release("SELECT target FROM scd2.definition JOIN pg_class AS c ON c.oid = target "
                           "WHERE NOT pg_is_other_temp_schema(c.relnamespace) ORDER BY target::text"))
        targets.push_back(row.oid(0));
    return targets;
}

Oid target_of_main(Oid main)
{
    const pg::Records found = query("SELECT target FROM scd2.definition WHERE main = $1 AND EXISTS "
                                    "(SELECT FROM pg_class WHERE oid = target)",
                                    {table_parameter(main)});
    return found.empty() ? InvalidOid : found[0].oid(0);
}

} // namespace scd2::store
