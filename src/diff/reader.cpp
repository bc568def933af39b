#include "diff/reader.h"

#include "definition/advice.h"
namespace scd2::diff {

namespace {

pg::Types order_types(const definition::SourceExpressions& expressions)
{
    pg::Types types;
    for (Node* expression : expressions.order_by)
        types.push_back(value::type_of(expression));
    return types;
}

} // namespace

Reader::Reader(const definition::Definition& definition, const definition::Shape& shape,
               const definition::Source& source, const definition::Match& match,
               const definition::SourceExpressions& expressions, const target::Scopes& scopes, bool is_feed)
    : definition_(definition), options_(definition.options), shape_(shape), source_(source), expressions_(expressions),
      candidate_(shape, order_types(expressions)), row_(candidate_.columns.size(), null_cell),
      nulls_match_(definition.nulls_match()), is_feed_(is_feed)
{
    if (options_.has_partial_rows())
        unstated_.emplace(options_, shape, source);
    const std::vector<size_t> hashed = shape.hashed();
    for (const size_t field : shape.delivered()) {
        const pg::Column& column = shape.columns[field];
        const bool is_key = shape.rules[field].behaviour == timeline::Behaviour::Key;
        const bool in_scope = is_key && pg::find_column(shape.scope.columns(), column.name) != nullptr;
        const auto from = match.positions.find(column.name);
        if (from == match.positions.end()) {
            if (in_scope && scopes.given() != nullptr)
                row_[field] = scopes.given()[field];
            else if (is_key)
                pg::refuse(ERRCODE_UNDEFINED_COLUMN,
                           "source " + source.label() + " lacks key column " + pg::quoted(column.name) + " of " +
                               definition.target.label(),
                           "",
                           in_scope ? "Add the column to the source, or give its value in scope."
                                    : "Add the column to the source, or map another to it with rename." +
                                          definition::keep_renamed(options_));
            continue;
        }

        const pg::Column& offered = source.columns()[from->second];
        Step step{field, from->second, value::column_expression(source.columns(), from->second), nullptr, {}, {}};
        if (offered.type.oid != column.type.oid ||
            (column.type.modifier >= 0 && offered.type.modifier != column.type.modifier)) {
            Node* cast = value::cast_expression(value::column_expression(source.columns(), step.from), column.type);
            if (cast == nullptr)
                pg::refuse(ERRCODE_DATATYPE_MISMATCH,
                           "source column " + pg::quoted(offered.name) + " is of type " + offered.type.name() +
                               ", which cannot be assigned to column " + pg::quoted(column.name) + " of " +
                               definition.target.label(),
                           "That column is of type " + column.type.name() + ".", "Cast it in a source query.");
            const bool relabels = IsA(cast, RelabelType) && IsA(castNode(RelabelType, cast)->arg, Var) &&
                                  (column.type.oid == TEXTOID || column.type.oid == VARCHAROID) &&
                                  (offered.type.oid == TEXTOID || offered.type.oid == VARCHAROID);
            if (pg::contains(match.checked, column.name))
                step.check =
                    value::LossCheck::of(value::column_expression(source.columns(), step.from), cast, evaluator_);
            checks_casts_ |= step.check.has_value();
            step.expression = cast;
            step.cast = relabels ? nullptr : evaluator_.compile(cast);
            if (!relabels && std::count(hashed.begin(), hashed.end(), field) > 0)
                step.text_cast = value::TextCast::of(offered.type, column.type);
        }
        const bool is_payload = shape.rules[field].behaviour == timeline::Behaviour::Payload;
        (is_key ? key_steps_ : is_payload ? payload_steps_ : value_steps_).push_back(step);
        if (in_scope)
            scope_steps_.push_back(step);
        if (unstated_ && !is_key && !is_payload)
            unstated_->watch(field, step.from);
    }

    const auto compile = [&](Node* expression) {
        return expression != nullptr ? evaluator_.compile(expression) : nullptr;
    };
    if (expressions.changed_at != nullptr)
        time_type_ = value::type_of(expressions.changed_at).base().oid;
    changed_at_ = compile(expressions.changed_at);
    if (expressions.changed_until != nullptr)
        end_type_ = value::type_of(expressions.changed_until).base().oid;
    changed_until_ = compile(expressions.changed_until);
    deleted_when_ = compile(expressions.deleted_when);
    truncated_when_ = compile(expressions.truncated_when);
    skip_when_ = compile(expressions.skip_when);
    stated_columns_ = compile(expressions.stated_columns);
    for (Node* expression : expressions.order_by)
        order_by_.push_back(compile(expression));
}

bool Reader::has_casts(const std::vector<Step>& steps)
{
    return std::any_of(steps.begin(), steps.end(), [](const Step& step) { return step.cast != nullptr; });
}

bool Reader::is_plain() const
{
    return !ranks_rows() && shape_.scope.empty() && can_compare_in_place() && !has_casts(key_steps_) &&
           !has_casts(value_steps_);
}

// Where rows are ranked, the diff may have to start again, and could not take back their rejects.
bool Reader::has_only_plain_rows() const
{
    return !unstated_ && truncated_when_ == nullptr && !has_casts(payload_steps_) &&
           (changed_at_ == nullptr || value::Zone::is_time_type(time_type_)) &&
           !(ranks_rows() && options_.max_rejected > 0);
}

bool Reader::can_miss_equal_rows() const
{
    return !checks_casts_ && has_only_plain_rows();
}

bool Reader::can_compare_in_place() const
{
    const auto is_quick = [](const Step& step) { return step.text_cast || (step.cast == nullptr && !step.check); };
    return has_only_plain_rows() && deleted_when_ == nullptr && skip_when_ == nullptr &&
           (changed_at_ == nullptr || IsA(expressions_.changed_at, Var)) &&
           scope_steps_.size() == shape_.scope.size() && std::all_of(key_steps_.begin(), key_steps_.end(), is_quick) &&
           std::all_of(value_steps_.begin(), value_steps_.end(), is_quick);
}

Node* Reader::expression_of(size_t field) const
{
    if (const Step* step = step_of(field))
        return step->expression;
    const pg::Type& type = shape_.columns[field].type;
    return pg::call([&] {
        return reinterpret_cast<Node*>(makeConst(type.oid, type.modifier, type.collation, type.length,
                                                 row_[field].value, row_[field].isnull, type.by_value));
    });
}

const Reader::Step* Reader::step_of(size_t field) const
{
    for (const auto* steps : {&key_steps_, &payload_steps_, &value_steps_})
        for (const Step& step : *steps)
            if (step.field == field)
                return &step;
    return nullptr;
}

TupleTableSlot* Reader::make_slot() const
{
    TupleDesc description = pg::describe(pg::types_of(source_.columns()));
    return pg::call([&] { return MakeSingleTupleTableSlot(description, &TTSOpsVirtual); });
}

void Reader::assign(const std::vector<Step>& steps, TupleTableSlot* slot)
{
    for (const Step& step : steps) {
        if (unstated_ && unstated_->holds(step.field)) {
            row_[step.field] = null_cell;
            continue;
        }
        if (step.cast == nullptr) {
            row_[step.field] = {slot->tts_values[step.from], slot->tts_isnull[step.from]};
            continue;
        }
        try {
            row_[step.field] = pg::call([&] { return evaluator_.evaluate(step.cast, slot); });
            if (step.check && step.check->loses(evaluator_, slot))
                refuse_value(step, slot, ERRCODE_DATA_EXCEPTION,
                             "the source's type has changed to " + source_.columns()[step.from].type.name() +
                                 ", and the value would be stored as \"" +
                                 shape_.traits[step.field].show(row_[step.field]) + "\"");
        } catch (const pg::Error& error) {
            if (!error.blames_value())
                throw;
            refuse_value(step, slot, error.data()->sqlerrcode, pg::clipped(error.what()));
        }
    }
}

Cell Reader::evaluate(ExprState* expression, const char* option, const definition::UserSql& sql,
                      TupleTableSlot* slot) const
{
    try {
        return pg::call([&] { return evaluator_.evaluate(expression, slot); });
    } catch (const pg::Error& error) {
        if (!error.blames_value())
            throw;
        pg::refuse(error.data()->sqlerrcode,
                   std::string(option) + " (" + sql.text + ") of " + definition_.target.label() +
                       " fails for a source row",
                   "In row " + show_row(slot) + ": " + pg::clipped(error.what()) + ".",
                   std::string("Correct the row, or change ") + option + " with scd2.define.");
    }
}

bool Reader::holds(ExprState* condition, const char* option, const definition::UserSql& sql, TupleTableSlot* slot) const
{
    const Cell verdict = condition != nullptr ? evaluate(condition, option, sql, slot) : null_cell;
    return !verdict.isnull && DatumGetBool(verdict.value);
}

const Cell* Reader::read(TupleTableSlot* slot, int64_t ordinal)
{
    if (slot->tts_nvalid < slot->tts_tupleDescriptor->natts)
        pg::call([&] { slot_getallattrs(slot); });
    has_key_ = false;
    row_[candidate_.unstated()] = row_[candidate_.instant()] = row_[candidate_.remainder()] = null_cell;
    row_[candidate_.ordinal()] = cell(Int64GetDatum(ordinal));
    if (holds(skip_when_, "skip_when", options_.skip_when, slot))
        return nullptr;

    RowKind kind = RowKind::Truncate;
    if (holds(truncated_when_, "truncated_when", options_.truncated_when, slot)) {
        for (const auto* steps : {&key_steps_, &payload_steps_})
            for (const Step& step : *steps)
                row_[step.field] = null_cell;
        read_key(scope_steps_, shape_.scope, slot);
    } else {
        read_key(key_steps_, shape_.key, slot);
        has_key_ = true;
    }
    if (changed_at_ != nullptr)
        read_time(slot);
    read_rank(slot);
    if (has_key_) {
        assign(payload_steps_, slot);
        kind =
            holds(deleted_when_, "deleted_when", options_.deleted_when, slot) ? RowKind::Deleted : RowKind::Delivered;
    }

    if (kind == RowKind::Delivered)
        read_values(slot);
    else
        for (const Step& step : value_steps_)
            row_[step.field] = null_cell;
    candidate_.set_kind(row_.data(), kind);
    return row_.data();
}

const Cell* Reader::salvage()
{
    for (const auto* steps : {&payload_steps_, &value_steps_})
        for (const Step& step : *steps)
            row_[step.field] = null_cell;
    for (const size_t position : candidate_.order.positions())
        row_[position] = null_cell;
    row_[candidate_.unstated()] = null_cell;
    candidate_.set_kind(row_.data(), RowKind::Rejected);
    return has_key_ ? row_.data() : nullptr;
}

// In a whole table, a row that is skipped would close its real key.
std::string Reader::skip_hint(const std::string& absent) const
{
    if (!is_feed_)
        return "";
    const std::string others = options_.skip_when.given() ? "(" + options_.skip_when.text + ") OR " : "";
    // A truncate has no key either.
    const std::string unless =
        options_.truncated_when.given() ? " AND (" + options_.truncated_when.text + ") IS NOT TRUE" : "";
    return " If such rows are tombstones, which carry no change, give scd2.define skip_when => " +
           pg::literal(others + absent + " IS NULL" + unless) + ".";
}

void Reader::read_key(const std::vector<Step>& steps, const value::Key& key, TupleTableSlot* slot)
{
    assign(steps, slot);
    for (const size_t field : key.positions())
        if (row_[field].isnull && !nulls_match_) {
            const Step* step = step_of(field);
            pg::refuse(
                ERRCODE_NOT_NULL_VIOLATION,
                "source " + source_.label() + " has a null value in key column " +
                    pg::quoted(shape_.columns[field].name) + " of " + definition_.target.label(),
                "The row is " + show_row(slot) + ".",
                is_feed_ && step != nullptr
                    ? "Correct the key in the source." + skip_hint(source_.columns()[step->from].sql())
                    : "Correct the key in the source. A row that you leave out counts as missing, which can close "
                      "its real key. Only if NULL is a real value of the key, set on_null_key => 'match'.");
        }
}

void Reader::read_rank(TupleTableSlot* slot)
{
    for (size_t i = 0; i < order_by_.size(); i++) {
        const Cell part = evaluate(order_by_[i], options_.ranking_name(), options_.ranking(), slot);
        row_[shape_.field_count() + i] = part;
        if (part.isnull && options_.sequence_by.given())
            pg::refuse(ERRCODE_NULL_VALUE_NOT_ALLOWED,
                       "sequence_by (" + options_.sequence_by.text + ") is null for key " +
                           shape_.key.show(row_.data()) + " of " + definition_.target.label(),
                       "The row is " + show_row(slot) + ".",
                       "Give every event its place in the log. Leave out those that carry no change with skip_when.");
    }
}

void Reader::read_values(TupleTableSlot* slot)
{
    if (unstated_)
        row_[candidate_.unstated()] =
            unstated_->find(slot, stated_columns_ != nullptr
                                      ? evaluate(stated_columns_, "stated_columns", options_.stated_columns, slot)
                                      : null_cell);
    assign(value_steps_, slot);
    // Without max_rejected, the table's own error says as much.
    for (size_t i = 0; options_.max_rejected > 0 && i < value_steps_.size(); i++)
        if (const Step& step = value_steps_[i]; row_[step.field].isnull && shape_.columns[step.field].not_null &&
                                                !(unstated_ && unstated_->holds(step.field)))
            refuse_value(step, slot, ERRCODE_NOT_NULL_VIOLATION, "the column is NOT NULL");
}

void Reader::read_time(TupleTableSlot* slot)
{
    const Cell found = evaluate(changed_at_, "changed_at", options_.changed_at, slot);
    if (found.isnull)
        pg::refuse(ERRCODE_NULL_VALUE_NOT_ALLOWED,
                   "changed_at (" + definition_.options->changed_at.text + ") is null for key " +
                       shape_.key.show(row_.data()) + " of " + definition_.target.label(),
                   "The row is " + show_row(slot) + ".",
                   "Give every row a time, or name a fallback in changed_at with coalesce." +
                       skip_hint(IsA(expressions_.changed_at, Var)
                                     ? source_.columns()[castNode(Var, expressions_.changed_at)->varattno - 1].sql()
                                     : "(" + options_.changed_at.text + ")"));
    try {
        const definition::Window& window = shape_.layout.window();
        const timeline::Time time =
            window.time(window.zone().read(time_type_, found.value, "changed_at"), "changed_at");
        candidate_.set_time(row_.data(), time);
        if (changed_until_ != nullptr)
            read_end(slot, time);
    } catch (pg::Refusal& refusal) {
        refusal.detail += std::string(refusal.detail.empty() ? "" : " ") + "It is the time of key " +
                          shape_.key.show(row_.data()) + " of " + definition_.target.label() + ".";
        throw;
    }
}

void Reader::read_end(TupleTableSlot* slot, timeline::Time start)
{
    const definition::Window& window = shape_.layout.window();
    timeline::Instant end = timeline::forever;
    if (const Cell found = evaluate(changed_until_, "changed_until", options_.changed_until, slot); !found.isnull)
        end = window.end_time(window.zone().read(end_type_, found.value, "changed_until"), "changed_until");
    if (end < start.instant)
        pg::refuse(ERRCODE_DATA_EXCEPTION, "changed_until is before changed_at", "The row is " + show_row(slot) + ".",
                   "Correct the period in the source.");
    row_[candidate_.until()] = cell(Int64GetDatum(end));
}

std::string Reader::show_row(TupleTableSlot* slot) const
{
    constexpr size_t most = 12;
    pg::Strings values;
    for (size_t i = 0; i < std::min(most, source_.columns().size()); i++)
        values.push_back(value::Traits(source_.columns()[i].type).show({slot->tts_values[i], slot->tts_isnull[i]}));
    return "(" + pg::join(values) + (source_.columns().size() > most ? ", ...)" : ")");
}

void Reader::refuse_value(const Step& step, TupleTableSlot* slot, int sqlstate, const std::string& reason) const
{
    const pg::Column& column = shape_.columns[step.field];
    const pg::Type& offered = source_.columns()[step.from].type;
    const std::string shown = value::Traits(offered).show({slot->tts_values[step.from], slot->tts_isnull[step.from]});
    const bool is_key = shape_.rules[step.field].behaviour == timeline::Behaviour::Key;
    const bool is_bad_date = sqlstate == ERRCODE_DATETIME_FIELD_OVERFLOW && offered.is_string();
    const std::string cure =
        is_bad_date ? "Dates are read with date_order => " + pg::literal(options_.date_order) +
                          ". If the whole source has another order, set that with scd2.define."
                    : "Or give the column, now " + column.type.name() +
                          ", a type that holds it and all the old values. Then check with dry_run => true that "
                          "these still equal the source's.";
    pg::refuse(sqlstate,
               "value \"" + shown + "\" does not fit column " + pg::quoted(column.name) + " of " +
                   definition_.target.label(),
               (is_key ? "In row " + show_row(slot) : "For key " + shape_.key.show(row_.data())) + ": " + reason + ".",
               "Correct the value in the source. " + cure);
}

} // namespace scd2::diff
