#include "store/scope_state.h"

#include "pg/table.h"
#include "store/owner.h"

namespace scd2::store {

using pg::bigint_parameter;
using pg::table_parameter;

namespace {

// The insert also meets a definition that is newer than the snapshot.
void claim_definition(Oid target)
{
    try {
        query("INSERT INTO scd2.definition AS d (target) VALUES ($1) "
              "ON CONFLICT (target) DO UPDATE SET enabled = d.enabled",
              {table_parameter(target)});
    } catch (const pg::Error& error) {
        if (ErrorData* data = error.data();
            data->sqlerrcode == ERRCODE_T_R_SERIALIZATION_FAILURE && data->detail == nullptr) {
            const std::string detail =
                "Another call on " + pg::table_label(target) + " committed after this transaction's snapshot.";
            data->detail = pg::call([&] { return MemoryContextStrdup(CurTransactionContext, detail.c_str()); });
            data->hint = const_cast<char*>("Retry the transaction.");
        }
        throw;
    }
}

} // namespace

void claim(Oid target, std::optional<int64_t> scope)
{
    if (!IsolationUsesXactSnapshot())
        return;

    if (!scope)
        claim_definition(target);

    const auto stamp = [&] {
        return query("SELECT concat((SELECT xmin FROM scd2.definition WHERE target = $1), ' ', sum(runs)) "
                     "FROM scd2.scope_state WHERE target = $1 AND scope BETWEEN $2 AND $3",
                     {table_parameter(target), bigint_parameter(scope.value_or(PG_INT64_MIN)),
                      bigint_parameter(scope.value_or(PG_INT64_MAX))})[0]
            .text(0);
    };
    const std::string seen = stamp();
    if (const pg::ReadLatest latest; stamp() != seen)
        pg::refuse(ERRCODE_T_R_SERIALIZATION_FAILURE,
                   "could not serialize access due to a concurrent call on " + pg::table_label(target),
                   "It committed after this transaction's snapshot.", "Retry the transaction.");
}

void save_scope(const definition::Definition& definition, const definition::Definition& before, int64_t scope)
{
    const pg::Parameter target = table_parameter(definition.target.oid);
    const definition::State& state = definition.state;

    // Where runs remove rows, an empty scope means that an empty table need not have been emptied by hand.
    pg::Parameter filled = pg::boolean_parameter(state.of_target().filled);
    filled.value.isnull = !state.of_target().filled && definition.mode() == definition::Mode::History;
    query("INSERT INTO scd2.scope_state AS s (target, scope, runs, newest, remembers, filled) "
          "VALUES ($1, $2, 1, $3, $4, $5) ON CONFLICT (target, scope) DO UPDATE "
          "SET (runs, newest, remembers, filled) = (s.runs + 1, $3, $4, $5)",
          {target, bigint_parameter(scope), bigint_parameter(state.of_scopes().newest),
           pg::boolean_parameter(state.of_scopes().remembers), filled});
    if (state.of_target().tidied && !before.state.of_target().tidied)
        query("UPDATE scd2.definition SET tidied = true WHERE target = $1", {target});
}

void reset_scopes(Oid target)
{
    query("UPDATE scd2.scope_state SET (newest, remembers, filled) = (NULL, false, NULL) "
          "WHERE target = $1 AND newest IS NOT NULL",
          {table_parameter(target)});
}

} // namespace scd2::store
