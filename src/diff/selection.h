// A view or query that only filters the rows of one table and computes columns from each. It can be hashed as a table
// is.
#pragma once

#include "definition/source.h"

namespace scd2::diff {

struct Selection {
    // None unless the source's plan is such a scan, which workers may run and which gives the same rows each time.
    static std::optional<Selection> of(const definition::Source& source);

    // Those of an analysed query on one table, which has a WHERE. Raises.
    static List* expressions_of(const Query& query);

    pg::Table table;
    List* expressions; // the conditions and the columns, as planned
};

// Lives in the memory context that is current at construction. Its functions raise, and put what they compute in the
// context that is current then.
class Selector {
public:
    Selector(const List* expressions, Relation table);

    TupleDesc description() const { return columns_->pi_state.resultslot->tts_tupleDescriptor; }
    bool passes(TupleTableSlot* stored) const { return ExecQual(conditions_, context_for(stored)); }
    // Valid until the next call.
    TupleTableSlot* columns_of(TupleTableSlot* stored) const
    {
        context_for(stored);
        return ExecProject(columns_);
    }

private:
    ExprContext* context_for(TupleTableSlot* stored) const
    {
        context_->ecxt_scantuple = stored;
        context_->ecxt_per_tuple_memory = CurrentMemoryContext;
        return context_;
    }

    ExprContext* context_;
    ExprState* conditions_;
    ProjectionInfo* columns_;
};

} // namespace scd2::diff
