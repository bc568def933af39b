#include "diff/baseline.h"

namespace scd2::diff {

using definition::Role;

std::string baseline_rows_sql(const definition::Definition& definition, const definition::Layout& layout,
                              std::optional<timeline::Instant> as_of, bool by_index)
{
    std::string where = definition.current_rows_sql(layout, "");
    if (as_of)
        where = "(" + layout.is_current_sql("") + " OR " + layout.covers_sql("", layout.window().literal(*as_of)) + ")";
    if (!by_index)
        where += " AND " + layout.is_member_sql("");
    return where + " AND NOT " + layout.is_set_sql(Role::IsDeleted, "") + " AND NOT " +
           layout.is_set_sql(Role::IsInferred, "");
}

Baseline::Baseline(const definition::Definition& definition, const definition::Shape& shape, target::Scopes& scopes,
                   std::optional<timeline::Instant> as_of, bool hashing)
    : shape_(shape), scopes_(scopes), hashing_(hashing), nulls_match_(definition.nulls_match()),
      keys_(pg::types_of(shape.key.columns()), Join::memory_limit() / 8)
{
    if (hashing && !as_of && shape.has(Role::RowHash)) {
        const definition::StoredHash stored(shape.layout.column(Role::RowHash).type);
        if (stored.bytes() >= Entry::digest_bytes)
            stored_hash_ = stored;
    }
    trusts_hashes_ = stored_hash_ && definition.state.of_target().hash_signature == shape.hash_signature();
    confirms_hashes_ =
        stored_hash_ && !trusts_hashes_ && scopes.given() == nullptr && !pg::hides_rows(definition.target.oid);

    const std::vector<size_t>& key = shape.key.positions();
    for (const size_t field : scopes.settled() ? std::vector<size_t>{} : shape.scope.positions())
        scope_parts_.push_back(std::find(key.begin(), key.end(), field) - key.begin());

    pg::Parameters parameters;
    const std::string scope =
        scopes.given() != nullptr ? " AND " + shape.scope.is_sql("", scopes.given(), parameters) : "";
    statement_.emplace(sql(definition, as_of) + scope, parameters);
    // The planner counts index pages as random reads, and does not see that a heap scan must unpack each whole row.
    if (trusts_hashes_ && definition.target.mostly_vacuumed)
        statement_->by_index();
    // A time or a scope can change how many rows there are, and so which plan is best.
    if (!as_of && scopes.given() == nullptr)
        statement_->kept_in(shape.plans());
    // The planner can leave out the partitions of other scopes.
    if (scopes.given() == nullptr)
        partitions_ = PartitionScan::of(definition.target, *statement_);
}

std::string Baseline::sql(const definition::Definition& definition, std::optional<timeline::Instant> as_of)
{
    const definition::Layout& layout = shape_.layout;
    const std::vector<size_t>& key = shape_.key.positions();
    pg::Strings selected;
    for (const size_t field : key)
        selected.push_back(shape_.columns[field].value_sql(""));
    if (stored_hash_) {
        hash_column_ = selected.size();
        selected.push_back(layout.sql(Role::RowHash));
    }

    if (as_of) {
        covers_column_ = selected.size();
        selected.push_back(layout.covers_sql("", layout.window().literal(*as_of)));
    }
    for (const size_t field : hashing_ && !trusts_hashes_ ? shape_.hashed() : std::vector<size_t>{}) {
        const auto part = std::find(key.begin(), key.end(), field);
        digester_.add(shape_.columns[field].type, part != key.end() ? part - key.begin() : selected.size());
        if (part == key.end())
            selected.push_back(shape_.columns[field].value_sql(""));
    }
    return "SELECT " + pg::join(selected) + " FROM " + definition.target.sql() + " WHERE " +
           baseline_rows_sql(definition, layout, as_of, trusts_hashes_);
}

double Baseline::expected_rows()
{
    return partitions_ ? partitions_->expected_rows() : statement_->plan()->planTree->plan_rows;
}

bool Baseline::digest_of(const Datum* values, const bool* nulls, value::Digest& digest)
{
    if (trusts_hashes_)
        return stored_hash_->read({values[*hash_column_], nulls[*hash_column_]}, digest);
    pg::call([&] { digester_.digest(values, nulls, digest); });
    confirms_hashes_ = confirms_hashes_ && stored_hash_->holds({values[*hash_column_], nulls[*hash_column_]}, digest);
    return true;
}

void Baseline::note_scope(const Datum* values, const bool* nulls)
{
    bool same = count_ > 0;
    for (size_t i = 0; same && i < scope_parts_.size(); i++) {
        const size_t part = scope_parts_[i];
        const pg::Type& type = shape_.key.columns()[part].type;
        same = nulls[part] == last_scope_[i].isnull &&
               (nulls[part] || datumIsEqual(values[part], last_scope_[i].value, type.by_value, type.length));
    }
    changes_scope_.push_back(!same);
    if (same)
        return;
    scope_memory_.reset();
    const pg::Within within(scope_memory_);
    last_scope_.clear();
    for (const size_t part : scope_parts_)
        last_scope_.push_back(shape_.key.columns()[part].type.copy({values[part], nulls[part]}));
}

void Baseline::take(const Datum* values, const bool* nulls, Join& join)
{
    const bool compared = hashing_ && (!covers_column_ || DatumGetBool(values[*covers_column_]));
    // A source row with a NULL key must reach the check that refuses it.
    const bool keyed = nulls_match_ || std::none_of(nulls, nulls + shape_.key.size(), [](bool null) { return null; });
    value::Digest digest;
    if (compared && keyed && digest_of(values, nulls, digest)) {
        const Entry hint = join.hint().of([&](size_t part) { return Cell{values[part], nulls[part]}; });
        join.add_version(join.hint().place(Entry::of(digest, count_), hint));
    }
    if (!scope_parts_.empty())
        note_scope(values, nulls);
    keys_.write(values, nulls, compared ? RowKind::Unmatched : RowKind::Uncompared);
    count_++;
}

void Baseline::read(Join& join, pg::Progress& progress)
{
    progress.begin(pg::Phase::ReadingTarget, expected_rows());
    if (hashing_)
        join.expect(expected_rows());
    const pg::Arena row_memory;
    const pg::Within within(row_memory);
    const auto visit = [&](const Datum* values, const bool* nulls) {
        take(values, nulls, join);
        row_memory.reset();
        progress.advance();
    };
    if (partitions_)
        partitions_->run(visit);
    else
        statement_->run([&](TupleTableSlot* slot) {
            if (slot->tts_nvalid < slot->tts_tupleDescriptor->natts)
                pg::call([&] { slot_getallattrs(slot); });
            visit(slot->tts_values, slot->tts_isnull);
        });
    join.seal(count_);
}

void Baseline::each_partnered(const Join& join, bool for_scopes, const std::function<void(const Cell*)>& visit)
{
    const pg::Arena row_memory;
    const pg::Within within(row_memory);
    std::vector<Cell> row(shape_.field_count(), null_cell);
    bool shown = false;
    keys_.rewind();
    for (uint64_t version = 0; version < count_; version++) {
        shown = shown && !changes_scope_[version];
        if (shown || !join.has_partner(version)) {
            keys_.skip();
            continue;
        }
        keys_.read(shape_.key.positions(), row.data());
        visit(row.data());
        shown = for_scopes && !scope_parts_.empty();
        row_memory.reset();
    }
}

void Baseline::add_unmatched(const Join& join, Candidates& candidates)
{
    const InputShape& candidate = candidates.shape();
    if (static_cast<uint64_t>(join.pairs()) == count_)
        return;
    const pg::Arena row_memory;
    const pg::Within within(row_memory);
    std::vector<Cell> row(candidate.columns.size(), null_cell);
    keys_.rewind();
    for (uint64_t version = 0; version < count_; version++) {
        if (join.has_partner(version)) {
            keys_.skip();
            continue;
        }
        candidate.set_kind(row.data(), keys_.read(shape_.key.positions(), row.data()));
        if (scopes_.covers(row.data()))
            candidates.add(row.data());
        row_memory.reset();
    }
}

} // namespace scd2::diff
