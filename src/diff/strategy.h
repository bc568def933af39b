// The ways to find the candidates, and the choice among them.
#pragma once

#include "diff/baseline.h"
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

// Whether it is a plain table, and needs no statement.
bool is_scanned_directly(const definition::Source& source);

// Gives `baseline` a value if the strategy reads one.
Strategy choose_strategy(const Task& task, std::optional<Baseline>& baseline);

} // namespace scd2::diff
