#include "diff/selection.h"

namespace scd2::diff {

namespace {

// Whether it only collects the rows of the plan below, as they are. Raises.
bool only_gathers(const Plan* plan)
{
    if (!IsA(plan, Gather) || plan->qual != NIL ||
        list_length(plan->targetlist) != list_length(plan->lefttree->targetlist))
        return false;
    for (int i = 0; i < list_length(plan->targetlist); i++) {
        Expr* column = list_nth_node(TargetEntry, plan->targetlist, i)->expr;
        const bool is_passed_on = IsA(column, Var) && castNode(Var, column)->varattno == i + 1;
        if (!is_passed_on &&
            !(IsA(column, Const) && equal(column, list_nth_node(TargetEntry, plan->lefttree->targetlist, i)->expr)))
            return false;
    }
    return true;
}

} // namespace

std::optional<Selection> Selection::of(const definition::Source& source)
{
    const PlannedStmt* planned = source.statement().plan();
    const Plan* plan =
        pg::call([&] { return only_gathers(planned->planTree); }) ? planned->planTree->lefttree : planned->planTree;
    if (!IsA(plan, SeqScan) || !plan->parallel_safe || planned->subplans != NIL ||
        list_length(plan->targetlist) != static_cast<int>(source.columns().size()))
        return std::nullopt;

    List* expressions = pg::call([&] { return lappend(lappend(NIL, plan->qual), plan->targetlist); });
    if (pg::call([&] { return contain_volatile_functions(reinterpret_cast<Node*>(expressions)); }))
        return std::nullopt;
    const int number = static_cast<int>(reinterpret_cast<const Scan*>(plan)->scanrelid);
    return Selection{pg::Table::read(list_nth_node(RangeTblEntry, planned->rtable, number - 1)->relid), expressions};
}

List* Selection::expressions_of(const Query& query)
{
    List* conditions = make_ands_implicit(expression_planner(reinterpret_cast<Expr*>(query.jointree->quals)));
    return lappend(lappend(NIL, conditions), expression_planner(reinterpret_cast<Expr*>(query.targetList)));
}

Selector::Selector(const List* expressions, Relation table)
    : context_(CreateStandaloneExprContext()),
      conditions_(ExecInitQual(static_cast<List*>(linitial(expressions)), nullptr))
{
    auto* selected = static_cast<List*>(lsecond(expressions));
    TupleTableSlot* row = MakeSingleTupleTableSlot(ExecTypeFromTL(selected), &TTSOpsVirtual);
    columns_ = ExecBuildProjectionInfo(selected, context_, row, nullptr, table->rd_att);
}

} // namespace scd2::diff
