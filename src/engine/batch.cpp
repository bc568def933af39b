#include "engine/batch.h"

#include "definition/stored_hash.h"
#include "store/runs.h"
#include "timeline/plan.h"
#include "timeline/tombstones.h"

namespace scd2::engine {

using timeline::forever;

Batch::Batch(const definition::Definition& definition, const definition::Shape& shape, const timeline::Policy& policy,
             Inputs& inputs, bool has_versions)
    : definition_(definition), shape_(shape), policy_(policy), source_(inputs), input_shape_(inputs.shape()),
      unsourced_(shape.unsourced()), rows_(shape, input_shape_.order), codec_(definition, shape, input_shape_)
{
    if (has_versions)
        lookup_.emplace(definition, shape);
}

bool Batch::next()
{
    entries_.clear();
    inputs_.clear();
    landmarks_.clear();
    retracted_.clear();
    rows_.clear();
    if (!started_)
        waiting_ = source_.next();
    started_ = waiting_ != nullptr;
    if (!started_)
        return false;

    const pg::Within within(rows_.arena());
    read_inputs();
    fetch_marks();
    fetch_versions();
    return true;
}

// Few enough to stay in the processor's cache, unless each batch costs a round trip to other servers, a visit to every
// partition, or a statement.
size_t Batch::most_keys() const
{
    if (is_remote())
        return 32768;
    if (definition_.target.has_children)
        return 8192;
    return (lookup_ && lookup_->needs_statements()) || (policy_.needs_marks() && has_marks()) ? 1024 : 128;
}

void Batch::read_inputs()
{
    const size_t key_limit = most_keys();
    const size_t memory_limit = size_t{1024} * std::max(is_remote() ? 16384 : 1024, pg::work_mem_share(16));

    for (bool started = false; waiting_ != nullptr; waiting_ = source_.next(), started = true) {
        const bool same_key = started && !source_.in_source_order() && !shape_.key.empty() &&
                              shape_.key.equal(rows_[entries_.back().key_row], waiting_);
        if (started && !same_key) {
            end_entry();
            if (entries_.size() >= key_limit || rows_.bytes() > memory_limit)
                return;
        }
        const RowKind kind = input_shape_.kind_of(waiting_);
        const bool only_names_key = kind == RowKind::Unmatched || kind == RowKind::Uncompared;
        if (!same_key)
            entries_.emplace_back().first_input = inputs_.size();
        Entry& entry = entries_.back();
        entry.unmatched |= kind == RowKind::Unmatched;
        if (same_key && only_names_key)
            continue;

        const RowId added = rows_.add(input_shape_.columns.size());
        Cell* row = rows_[added];
        source_.keep_current(row);
        if (!same_key)
            entry.key_row = added;
        if (only_names_key)
            continue;
        inputs_.push_back(added);
        entry.input_count++;
        entry.ordinal = std::min(entry.ordinal, DatumGetInt64(row[input_shape_.ordinal()].value));
        if (const Cell instant = row[input_shape_.instant()]; !instant.isnull)
            entry.earliest = std::min(entry.earliest, DatumGetInt64(instant.value));
    }
    end_entry();
}

void Batch::end_entry()
{
    Entry& entry = entries_.back();
    // The sort by key is not stable.
    const size_t ordinal = input_shape_.ordinal();
    std::sort(inputs_.begin() + static_cast<ptrdiff_t>(entry.first_input), inputs_.end(),
              [&](RowId a, RowId b) { return rows_[a][ordinal].value < rows_[b][ordinal].value; });
    entry.scope = shape_.scope.hash(rows_[entry.key_row]);
    const auto landmark = source_.landmarks != nullptr ? source_.landmarks->earliest(entry.scope) : std::nullopt;
    if (entry.earliest == forever)
        entry.earliest = policy_.delivery().as_of.instant;
    entry.earliest = std::min(entry.earliest, landmark.value_or(forever));
    if (entry.input_count == 0 && !landmark && !policy_.ends_missing_keys(entry.scope))
        entries_.pop_back();
}

void Batch::fetch_wanted(Extent extent)
{
    rows_.reserve(wanted_.size() * (shape_.width() + shape_.locator.width()));
    probes_.clear();
    for (Entry* entry : wanted_) {
        entry->stored.clear();
        probes_.push_back(rows_[entry->key_row]);
    }
    lookup_.value().fetch(probes_, extent, [this](size_t probe, const Cell* version) {
        wanted_[probe]->stored.push_back(rows_.add(version, shape_.width() + shape_.locator.width()));
    });
}

// Most keys need only their last version, so a long history costs a run nothing.
void Batch::fetch_versions()
{
    if (!lookup_)
        return;
    const timeline::Rules& rules = policy_.rules();
    wanted_.clear();
    for (Entry& entry : entries_)
        wanted_.push_back(&entry);
    if (!timeline::touches_every_version(rules) && !lookup_->fetches_all_anyway()) {
        fetch_wanted(Extent::Last);
        wanted_.clear();
        for (Entry& entry : entries_)
            if (!entry.stored.empty() &&
                (entry.needs_all_versions ||
                 timeline::whole_history_needed(rules, shape_.read_version(rows_[entry.stored[0]], 0), entry.earliest)))
                wanted_.push_back(&entry);
    }
    if (!wanted_.empty())
        fetch_wanted(Extent::All);
}

const timeline::Landmarks* Batch::landmarks_of(int64_t scope)
{
    if (source_.landmarks == nullptr || source_.landmarks->empty())
        return nullptr;
    const auto [found, added] = landmarks_.try_emplace(scope);
    if (added) {
        const pg::Within within(rows_.arena());
        found->second = source_.landmarks->describe(scope, rows_);
    }
    return &found->second;
}

// Events that continue their key's sequence need only its last marks. Any other can take effect at any time.
void Batch::fetch_marks()
{
    if (!policy_.needs_marks())
        return;
    std::vector<Entry*> wanted;
    for (Entry& entry : entries_)
        wanted.push_back(&entry);
    fetch_marks(wanted, policy_.rules().sequenced);
    if (!policy_.rules().sequenced)
        return;

    wanted.clear();
    for (Entry& entry : entries_)
        if (!is_in_sequence(entry)) {
            entry.earliest = timeline::dawn;
            wanted.push_back(&entry);
        }
    fetch_marks(wanted, false);
}

void Batch::fetch_marks(const std::vector<Entry*>& wanted, bool from_last)
{
    if (!has_marks() || wanted.empty())
        return;
    std::vector<store::MarkProbe> probes;
    for (Entry* entry : wanted) {
        entry->marks.clear();
        const timeline::Instant since = from_last ? forever : entry->earliest;
        probes.push_back({shape_.key.hash(rows_[entry->key_row]), policy_.needs_early_marks() ? PG_INT64_MIN : since});
    }

    std::vector<Cell> key(shape_.field_count());
    for (const auto& [index, mark] :
         (from_last ? store::load_marks_and_last : store::load_marks)(definition_.target.oid, probes)) {
        pg::check_interrupts();
        Entry& entry = *wanted[index];
        if (!shape_.key.from_text(mark.key, key.data()) || !shape_.key.equal(key.data(), rows_[entry.key_row]))
            continue;
        if (mark.kind == store::Mark::Kind::Delivery) {
            entry.delivered_by = std::max(entry.delivered_by, mark.run);
        } else if (mark.kind == store::Mark::Kind::TrueStart) {
            entry.true_start = std::min(mark.time.instant, entry.true_start.value_or(forever));
        } else {
            entry.marks.push_back(codec_.read(mark, rows_));
            entry.needs_all_versions |= timeline::whole_history_needed(policy_.rules(), entry.marks.back());
        }
    }
    for (Entry* entry : wanted)
        timeline::drop_retracted(entry->marks, [&](int64_t run) { return is_retracted(run); });
}

bool Batch::is_retracted(int64_t run)
{
    const auto [known, added] = retracted_.try_emplace(run);
    if (added)
        known->second = store::status_of(definition_.target.oid, run) == "retracted";
    return known->second;
}

bool Batch::is_in_sequence(const Entry& entry)
{
    const timeline::Landmarks* landmarks = landmarks_of(entry.scope);
    if (landmarks != nullptr && !landmarks->fresh.empty())
        return false;
    timeline::Rank least = timeline::unranked;
    for (size_t i = 0; i < entry.input_count; i++)
        if (const RowId row = inputs_[entry.first_input + i];
            input_shape_.kind_of(rows_[row]) != RowKind::Rejected &&
            (least == timeline::unranked || rows_.compare(RowStore::rank_of(row), least) < 0))
            least = RowStore::rank_of(row);
    const auto all_precede = [&](const std::vector<timeline::Mark>& marks) {
        return std::all_of(marks.begin(), marks.end(), [&](const timeline::Mark& mark) {
            return least == timeline::unranked || mark.rank == timeline::unranked ||
                   rows_.compare(mark.rank, least) < 0;
        });
    };
    return all_precede(entry.marks) && (landmarks == nullptr || all_precede(landmarks->earlier));
}

void Batch::describe_inputs(const Entry& entry, timeline::Key& key) const
{
    const bool missing = entry.input_count == 0 && policy_.ends_missing_keys(entry.scope);
    key.inputs.resize(missing ? 1 : entry.input_count);
    for (size_t i = 0; i < key.inputs.size(); i++) {
        timeline::Input& input = key.inputs[i];
        const RowId id = missing ? entry.key_row : inputs_[entry.first_input + i];
        const Cell* row = rows_[id];
        const RowKind kind = input_shape_.kind_of(row);
        input.missing = missing || kind == RowKind::Missing;
        input.author = rows_.value_at(id, input_shape_.author());
        input.inferred = kind == RowKind::Inferred;
        input.deleted = kind != RowKind::Delivered && !input.inferred;
        input.origin = kind == RowKind::Rejected ? timeline::Origin::Rejection : timeline::Origin::Row;
        input.time = input_shape_.time_of(row).value_or(policy_.delivery().as_of);
        const Cell until = row[input_shape_.until()];
        input.until = until.isnull ? forever : DatumGetInt64(until.value);
        input.rank = missing || kind == RowKind::Rejected || input_shape_.order.empty() ? timeline::unranked
                                                                                        : RowStore::rank_of(id);
        rows_.values_of(id, input.values);
        for (const size_t field : unsourced_)
            input.values[field].id = timeline::Value::fresh_id;
        if (const Cell unstated = row[input_shape_.unstated()]; !unstated.isnull) {
            const char* bits = VARDATA_ANY(DatumGetPointer(unstated.value));
            for (size_t field = 0; field < input.values.size(); field++)
                input.values[field].stated = !InputShape::is_unstated(bits, field);
        }
    }
}

// A version's hash is that of the values that scd2 wrote. An input with the same hash would be tidied to the same.
void Batch::take_tidied_values(const Entry& entry, timeline::Key& key) const
{
    using definition::Role;
    if (!shape_.has(Role::RowHash))
        return;
    const definition::StoredHash stored(shape_.layout.column(Role::RowHash).type);
    if (stored.bytes() < sizeof(int64_t) * 2)
        return;
    for (size_t i = 0; i < entry.input_count; i++) {
        const value::Digest digest = shape_.digester_of(Role::RowHash)(rows_[inputs_[entry.first_input + i]]);
        for (size_t v = entry.stored.size();
             v-- > 0 && !key.inputs[i].deleted && row_of(entry, i)[input_shape_.unstated()].isnull;)
            if (stored.holds(rows_[entry.stored[v]][shape_.position(Role::RowHash)], digest)) {
                if (key.versions[v].end > key.inputs[i].time.instant)
                    for (const size_t field : shape_.hashed())
                        key.inputs[i].values[field] = key.versions[v].values[field];
                break;
            }
    }
}

// The versions of a partitioned table lie in another order than their keys. Unless it is inlined first, GCC takes this
// for a function with no effect, and drops its calls.
[[gnu::always_inline]] inline void Batch::prefetch_after(const Entry& entry) const
{
    const auto version = [&](size_t steps) {
        const size_t at = &entry - entries_.data() + steps;
        return at < entries_.size() && !entries_[at].stored.empty() ? rows_[entries_[at].stored[0]] : nullptr;
    };
    if (const Cell* row = version(2))
        for (size_t i = 0; i < shape_.width() + shape_.locator.width(); i += pg::cells_in_line)
            __builtin_prefetch(row + i);
    if (const Cell* row = definition_.target.is_local() ? version(1) : nullptr)
        __builtin_prefetch(DatumGetPointer(row[shape_.width() + 1].value));
}

timeline::Policy::Verdict Batch::describe(const Entry& entry, timeline::Key& key)
{
    prefetch_after(entry);
    describe_inputs(entry, key);
    rows_.versions_of(entry.stored, key.versions);
    if (definition_.state.of_target().tidied && policy_.rules().duration == timeline::Duration::UntilNext)
        take_tidied_values(entry, key);
    key.marks = entry.marks;
    key.true_start = entry.true_start;
    return policy_.complete(
        key, {entry.scope, entry.input_count > 0, entry.unmatched, entry.delivered_by, landmarks_of(entry.scope)},
        source_.omissions);
}

} // namespace scd2::engine
