// The captured table and its partitions, as the catalog has them now.
#pragma once

#include "pg/table.h"
#include "store/captures.h"

namespace scd2::capture {

bool table_exists(Oid table);

// The tables in its family that hold rows. Takes no lock.
std::vector<Oid> leaves_of(Oid table);
// Whether `table` is `root` or a partition at any depth below it.
bool is_within(Oid table, Oid root);

// The table may have been dropped by the time that it is locked.
void lock_family(Oid table, LOCKMODE mode);

// Waits for the transactions that have written the table, and keeps out later ones. Writers lock the source and then
// the target, so this comes before any lock on the target.
void hold_writers(Oid source);

// A unique index on just these columns, by which a row can be found.
std::optional<Oid> key_index(const pg::Table& table, const pg::Strings& key, Oid except = InvalidOid);

// For store::CapturedColumn.
Oid lasting_type(const pg::Type& type);

// Whether the table lacks a column or the index that capture reads, because of DDL that nothing has followed.
bool has_drifted(const pg::Table& table, const store::Capture& capture);

} // namespace scd2::capture
