// How much of a target a call keeps to itself, until its transaction ends.
#pragma once

#include "pg/locks.h"

namespace scd2::target {

struct Hold {
    // Each keeps out what the one before it does, and more.
    enum Level : uint8_t {
        Nothing, // it only looks
        Scope,   // calls on its scope, and those that hold more
        Runs,    // every call that writes
        Writers, // also INSERT, UPDATE and DELETE, unless that would disturb a VACUUM or a REINDEX
        Table,   // all but readers
    };

    Level level = Table;
    int64_t scope = 0;

    // Whether other runs can go on beside it.
    bool is_shared() const { return level == Scope; }
};

// Without `partitions` it leaves those unlocked, for a caller who reads no row.
void take_hold(Oid table, Hold hold, bool partitions = true);

// The server's table of locks is small, so a transaction gets only so many of these. False if it has had them all.
bool may_hold_scope(Oid table, int64_t scope);

} // namespace scd2::target
