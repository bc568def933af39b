#include "capture/watching.h"

#include "capture/arming.h"
#include "capture/firing.h"
#include "capture/source_table.h"
#include "capture/triggers.h"
#include "store/table_owner.h"

namespace scd2::capture {

bool is_related(Oid a, Oid b)
{
    const auto is_under = [](Oid table, Oid root) {
        const std::vector<Oid> family = pg::family_of(root);
        return std::count(family.begin(), family.end(), table) > 0;
    };
    return OidIsValid(a) && OidIsValid(b) && (is_within(a, b) || is_under(b, a));
}

std::vector<store::Capture> followed_captures()
{
    std::vector<store::Capture> captures = store::all_captures();
    captures.erase(std::remove_if(captures.begin(), captures.end(),
                                  [](const store::Capture& capture) {
                                      return Busy::with(capture.target) || !table_exists(capture.target);
                                  }),
                   captures.end());
    return captures;
}

std::optional<Watched> watch(Oid target)
{
    const std::optional<store::Capture> capture = store::load_capture(target);
    if (!capture || !OidIsValid(capture->source))
        return std::nullopt;
    const definition::Definition definition = peek_definition(target);
    Watched watched{
        *capture, definition.options->replicated, definition.state.of_target().enabled, false, false, {}, {}, {}};
    watched.had_triggers = has_triggers(*capture, watched.replicated);
    watched.source_columns = pg::Table::read(capture->source).columns;
    watched.leaves = leaves_of(capture->source);
    return watched;
}

void settle_as_owner(const store::Capture& capture)
{
    const store::AsTableOwner owner(capture.target);
    settle(capture);
}

void name_leaving_keys(const Watched& watched, Oid partition)
{
    lock_family(partition, AccessExclusiveLock);
    for (const Oid leaf : leaves_of(partition))
        name_all_keys(watched.capture, leaf, Movement::Leaves);
}

} // namespace scd2::capture
