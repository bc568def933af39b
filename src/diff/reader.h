// Turns a row of the source into the target's columns and types.
#pragma once

#include "definition/match.h"
#include "definition/shape.h"
#include "diff/unstated.h"
#include "engine/inputs.h"
#include "target/scopes.h"
#include "value/loss.h"
#include "value/text_cast.h"

namespace scd2::diff {

using engine::InputShape;
using engine::RowKind;

class Reader {
public:
    // How a field gets its value from a column of the source.
    struct Step {
        size_t field;
        size_t from;
        Node* expression; // of the source's row, with any cast
        ExprState* cast;
        std::optional<value::LossCheck> check;
        std::optional<value::TextCast> text_cast; // stands in for both where a row is only hashed
    };

    Reader(const definition::Definition& definition, const definition::Shape& shape, const definition::Source& source,
           const definition::Match& match, const definition::SourceExpressions& expressions,
           const target::Scopes& scopes, bool is_feed);

    const InputShape& candidate() const { return candidate_; }

    // Null for a row that is to be skipped. The row is valid until the next call. What it needs is allocated in the
    // current memory context. A bad row is an error that blames a value.
    const Cell* read(TupleTableSlot* slot, int64_t ordinal);

    // What is sound of the row on which read() has failed. Null if not even its key is.
    const Cell* salvage();

    // Whether rows have a time or an order of their own.
    bool ranks_rows() const { return changed_at_ != nullptr || !order_by_.empty(); }

    // Whether read() only picks the source's values, so that they can be hashed where they lie.
    bool is_plain() const;

    // Whether a row whose hashed values equal a version's may pass read() by, if its time is sound and it is neither
    // skipped nor deleted. The second is true if all that is also plain to see in the source's own columns, or
    // through a TextCast.
    bool can_miss_equal_rows() const;
    bool can_compare_in_place() const;

    // The value of a field, as an expression over the source's row.
    Node* expression_of(size_t field) const;

    // Invalid if rows have no time.
    Oid time_type() const { return time_type_; }

    // Whether read() must see every row, as no join in SQL could tell which ones to pass over.
    bool needs_every_row() const { return checks_casts_ || skip_when_ != nullptr || options_.max_rejected > 0; }

    // Null for a field that the source lacks.
    const Step* step_of(size_t field) const;

    const definition::SourceExpressions& expressions() const { return expressions_; }
    size_t source_width() const { return source_.columns().size(); }

    // An empty slot for the source's rows.
    TupleTableSlot* make_slot() const;

private:
    static bool has_casts(const std::vector<Step>& steps);
    bool has_only_plain_rows() const;
    void assign(const std::vector<Step>& steps, TupleTableSlot* slot);
    Cell evaluate(ExprState* expression, const char* option, const definition::UserSql& sql,
                  TupleTableSlot* slot) const;
    bool holds(ExprState* condition, const char* option, const definition::UserSql& sql, TupleTableSlot* slot) const;
    void read_key(const std::vector<Step>& steps, const value::Key& key, TupleTableSlot* slot);
    void read_rank(TupleTableSlot* slot);
    void read_values(TupleTableSlot* slot);
    void read_time(TupleTableSlot* slot);
    void read_end(TupleTableSlot* slot, timeline::Time start);
    std::string skip_hint(const std::string& absent) const;
    std::string show_row(TupleTableSlot* slot) const;
    [[noreturn]] void refuse_value(const Step& step, TupleTableSlot* slot, int sqlstate,
                                   const std::string& reason) const;

    const definition::Definition& definition_;
    const definition::Options& options_;
    const definition::Shape& shape_;
    const definition::Source& source_;
    const definition::SourceExpressions& expressions_;

    InputShape candidate_;
    value::Evaluator evaluator_;
    std::vector<Step> key_steps_;
    std::vector<Step> scope_steps_;   // among those of the key
    std::vector<Step> payload_steps_; // the columns that expressions read, which a delete has too
    std::vector<Step> value_steps_;
    ExprState* changed_at_ = nullptr;
    ExprState* changed_until_ = nullptr;
    Oid end_type_ = InvalidOid;
    Oid time_type_ = InvalidOid;
    ExprState* deleted_when_ = nullptr;
    ExprState* truncated_when_ = nullptr;
    ExprState* skip_when_ = nullptr;
    ExprState* stated_columns_ = nullptr;
    std::vector<ExprState*> order_by_;
    std::optional<Unstated> unstated_;
    std::vector<Cell> row_;
    bool nulls_match_;
    bool is_feed_;
    bool has_key_ = false; // in the row that is being read
    bool checks_casts_ = false;
};

} // namespace scd2::diff
