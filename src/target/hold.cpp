#include "target/hold.h"

#include "pg/table.h"

namespace scd2::target {

namespace {

bool is_maintained(Oid table)
{
    const pg::TentativeLocks probe;
    return !pg::lock_relation(table, ShareUpdateExclusiveLock, false);
}

bool lock_rows(Oid table, Hold::Level level, bool wait)
{
    if (level == Hold::Nothing)
        return pg::lock_relation(table, AccessShareLock, wait);
    if (level == Hold::Writers && pg::lock_relation(table, ShareRowExclusiveLock, false))
        return true;
    // To wait for the stronger lock would cancel autovacuum, and deadlock with REINDEX CONCURRENTLY.
    const bool strong = level == Hold::Table || (level == Hold::Writers && !is_maintained(table));
    return pg::lock_relation(table, strong ? ShareRowExclusiveLock : RowExclusiveLock, wait);
}

pg::Lock advisory_lock(pg::Advisory kind, Oid table, uint32 number, LOCKMODE mode)
{
    return [=](bool wait) { return pg::lock_advisory(pg::advisory_tag(kind, table, number), mode, wait); };
}

} // namespace

void take_hold(Oid table, Hold hold, bool partitions)
{
    // Calls queue at the first of these, so they get their turns in the order in which they came.
    std::vector<pg::Lock> locks;
    if (hold.is_shared())
        locks.push_back(advisory_lock(pg::Advisory::Scope, table, static_cast<uint32>(hold.scope), ExclusiveLock));
    if (hold.level != Hold::Nothing)
        locks.push_back(advisory_lock(pg::Advisory::Runs, table, 0, hold.is_shared() ? ShareLock : ExclusiveLock));
    locks.emplace_back([&](bool wait) { return lock_rows(table, hold.level, wait); });
    pg::take_together(locks);

    if (!partitions ||
        !pg::call([&] { return SearchSysCacheExists1(RELOID, ObjectIdGetDatum(table)) && has_subclass(table); }))
        return;
    const std::vector<Oid> family = pg::family_of(table, AccessShareLock);
    for (size_t i = 1; hold.level != Hold::Nothing && i < family.size(); i++)
        lock_rows(family[i], hold.level, true);
}

bool may_hold_scope(Oid table, int64_t scope)
{
    static TimestampTz transaction = 0;
    static std::set<std::pair<Oid, int64_t>> held;
    if (std::exchange(transaction, GetCurrentTransactionStartTimestamp()) != GetCurrentTransactionStartTimestamp())
        held.clear();
    if (held.size() < static_cast<size_t>(max_locks_per_xact))
        held.emplace(table, scope);
    return held.count({table, scope}) > 0;
}

} // namespace scd2::target
