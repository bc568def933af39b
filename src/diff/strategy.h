// The ways to find the candidates, and the choice among them.
#pragma once

#include "diff/baseline.h"
#include "diff/table_scan.h"
#include "diff/task.h"

namespace scd2::diff {

enum class Strategy : uint8_t {
    Stream,       // no versions, and a plain table: its rows pass in their own order, unless a key repeats
    EveryRow,     // each row is a candidate, and its key is looked up by index
    EveryKey,     // the same, and so is each current key
    HashTable,    // workers hash a plain table, or a selection from one, against the versions' hashes
    HashPlan,     // the workers of a parallel plan do that for any other source
    HashQuery,    // this process does
    JoinInPlace,  // one statement joins the source with the target, where both lie
    JoinWithCopy, // the same, with a copy of the source put there first
};

// The value of scd2.diff.
enum class Form : uint8_t { Auto, Native, Sql };
extern int form_setting;

// What a strategy reads, if the choice has had to make it.
struct Sides {
    std::optional<Baseline> baseline;
    std::unique_ptr<TableScan> scan;
};

Strategy choose_strategy(const Task& task, Sides& sides);

} // namespace scd2::diff
