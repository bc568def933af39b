#include "engine/engine.h"

#include "definition/soundness.h"
#include "engine/each_key.h"
#include "timeline/mend.h"
#include "write/main_table.h"
#include "write/main_watch.h"

namespace scd2::engine {

using timeline::Action;
using timeline::Edit;
using timeline::forever;

namespace {

// Past this many inputs on disk, new rows are numbered in key order, which saves a second sort.
constexpr int64_t most_rows_in_source_order = 100000;
// The flagged versions of missing keys come after those of the source's keys.
constexpr int64_t last_ordinal = INT64_C(1) << 61;

const Cell* fields(const RowStore& rows, const timeline::Values& values, std::vector<Cell>& row)
{
    for (size_t field = 0; field < values.size(); field++)
        row[field] = rows.value(values[field]);
    return values.empty() ? nullptr : row.data();
}

// An empty version inside it can start later.
const timeline::Version* current_version(const timeline::Key& key)
{
    for (auto version = key.versions.rbegin(); version != key.versions.rend(); ++version)
        if (version->start < version->end)
            return version->end == forever ? &*version : nullptr;
    return nullptr;
}

} // namespace

void Unsound::refuse(const KeyView& view, const timeline::Problem& problem) const
{
    definition::refuse_unsound(definition_, shape_.key.show(view.key_row), problem.kind);
}

Engine::Engine(const definition::Definition& definition, const definition::Shape& shape, Job job)
    : definition_(definition), shape_(shape), job_(job), maker_(definition, shape, job.run), row_(shape.width()),
      before_(shape.field_count())
{
    if (job.run == 0)
        return;
    edits_.emplace(definition, shape, maker_, job.contents, job.undoable ? std::optional(job.run) : std::nullopt);
    if (job.direct != nullptr)
        edits_->write_through(*job.direct);
    else if (WriteCheck::is_needed(definition))
        check_.emplace(definition, shape);
    if (OidIsValid(definition.state.of_target().main) && job.contents == write::Contents::Rows)
        edited_keys_.emplace(pg::types_of(shape.key.columns()));
}

void Engine::take(Inputs& inputs, const timeline::Policy& policy, const Observer& observer, bool has_versions,
                  pg::Progress& progress)
{
    progress.begin(pg::Phase::Comparing, static_cast<double>(inputs.size()));
    if (edits_ && inputs.has_own_order() && inputs.size() > 1 &&
        (definition_.mode() == definition::Mode::Reload || inputs.size() <= most_rows_in_source_order ||
         !inputs.spilled()))
        edits_->sort_inserts();

    prepare(inputs, policy, has_versions);
    if (edits_ && inputs.landmarks != nullptr)
        for (const store::Mark& mark : inputs.landmarks->unstored(policy.rules()))
            remember(mark);

    take(observer, progress);
    pass_.reset();
}

Engine::Pass::Pass(const Engine& engine, Inputs& inputs, const timeline::Policy& of_delivery, bool has_versions)
    : policy(of_delivery), batch(engine.definition_, engine.shape_, policy, inputs, has_versions),
      rules(policy.rules()), planner(rules, batch.rows())
{
}

void Engine::prepare(Inputs& inputs, const timeline::Policy& policy, bool has_versions)
{
    codec_.emplace(definition_, shape_, inputs.shape());
    pass_.emplace(*this, inputs, policy, has_versions);
}

void Engine::take(const Observer& observer, pg::Progress& progress)
{
    Pass& pass = pass_.value();
    while (pass.batch.next())
        for (const Batch::Entry& entry : pass.batch.entries()) {
            pg::check_interrupts();
            const pg::Within within(pass.key_memory);
            pass.policy.adapt(pass.rules, entry.scope);
            decide(pass, entry, observer);
            pass.key_memory.reset();
            progress.advance(static_cast<int64_t>(entry.input_count) + (entry.unmatched ? 1 : 0));
        }
    if (job_.direct != nullptr)
        job_.direct->finish();
}

void Engine::restart()
{
    maker_.restart();
    tally_ = {};
}

void Engine::decide(Pass& pass, const Batch::Entry& entry, const Observer& observer)
{
    Batch& batch = pass.batch;
    const timeline::Policy& policy = pass.policy;
    const timeline::Policy::Verdict verdict = batch.describe(entry, key_);
    if (verdict.unchanged)
        return;
    for (size_t i = 0; definition_.options->late_window && i < key_.inputs.size(); i++) {
        timeline::Instant& latest = tally_.latest_inputs.try_emplace(entry.scope, timeline::dawn).first->second;
        latest = std::max(latest, key_.inputs[i].time.instant);
    }

    const KeyView view{batch.rows()[entry.key_row], entry.scope, key_, batch.rows()};
    const timeline::Plan& plan = pass.planner.plan(key_);
    if (plan.problem)
        observer.refuse(view, *plan.problem);

    for (const size_t rival : plan.rivals)
        if (const Cell* row = batch.row_of(entry, rival))
            observer.on_rival(row);
        else if (verdict.restored_row && rival == entry.input_count)
            observer.on_rival(view.key_row); // such rows have no time or rank, so their key names them
    tally_.counts.unchanged -= verdict.restored_row ? 1 : 0;
    count(view, plan, observer);
    if (!edits_)
        return;
    add_edits(batch.rows(), entry.stored, plan.edits, entry.input_count > 0 ? entry.ordinal : last_ordinal);
    if (!plan.edits.empty())
        note_key(view.key_row);
    remember(view, plan,
             policy.remembers_delivery(key_, verdict, plan) ? std::optional(policy.delivery().as_of) : std::nullopt);
}

void Engine::count(const KeyView& view, const timeline::Plan& plan, const Observer& observer)
{
    store::Counts& counts = tally_.counts;
    counts.unchanged += plan.unchanged;
    counts.skipped += plan.skipped;
    const std::array<int64_t*, 5> counters = {&counts.inserted, &counts.versioned, &counts.updated, &counts.corrected,
                                              &counts.closed};
    bool closed = false;
    bool changed = false;
    bool inserted = false;
    for (const timeline::Change& change : plan.changes) {
        if (change.missing)
            observer.on_missing(view.key_row);
        ++*counters[static_cast<size_t>(change.action)];
        closed = change.action == Action::Close;
        inserted |= change.action == Action::Insert;
        changed |= change.action != Action::Close && change.action != Action::Insert;
        observer.on_change(change.action, change.at, fields(view.rows, change.before, before_),
                           fields(view.rows, change.after, row_));
    }
    const bool was_live = current_version(key_) != nullptr && !current_version(key_)->deleted;
    tally_.closed_keys += was_live && closed ? 1 : 0;
    tally_.changed_keys += was_live && changed ? 1 : 0;
    tally_.new_keys += !was_live && inserted && !closed ? 1 : 0;
}

Cell Engine::value_of(const RowStore& rows, const timeline::Version& version, size_t field)
{
    if (version.values[field].id != timeline::Value::fresh_id)
        return rows.value(version.values[field]);
    if (first_values_.count(field) == 0)
        first_values_[field] = maker_.first_value(field);
    return first_values_[field];
}

void Engine::set_authors(const RowStore& rows, const timeline::Version& version)
{
    if (shape_.has(definition::Role::ChangedBy))
        row_[shape_.position(definition::Role::ChangedBy)] = rows.value(version.started_by);
    if (shape_.has(definition::Role::EndedBy))
        row_[shape_.position(definition::Role::EndedBy)] = rows.value(version.ended_by);
}

void Engine::add_insert(const RowStore& rows, const timeline::Version& version, int64_t ordinal)
{
    std::fill(row_.begin(), row_.end(), null_cell);
    for (size_t field = 0; field < version.values.size(); field++)
        row_[field] = value_of(rows, version, field);
    set_authors(rows, version);
    maker_.make(row_.data(), version);
    edits_->insert(current_version(key_) != nullptr, ordinal, row_.data());
    if (check_)
        check_->expect(row_.data());
}

void Engine::add_edit(const RowStore& rows, const std::vector<RowId>& stored, const Edit& edit, bool alone)
{
    const timeline::Version& version = edit.version;
    const Cell* before = rows[stored[edit.stored]];
    std::copy_n(before, shape_.width(), row_.begin());
    set_authors(rows, version);
    if (edit.kind == Edit::Kind::Remove) {
        edits_->remove(before);
    } else if (edit.kind == Edit::Kind::Close) {
        maker_.close(row_.data(), version);
        edits_->close(edit.wave, before, row_.data());
    } else if (edit.kind == Edit::Kind::Mend) {
        for (const size_t field : shape_.derived())
            row_[field] = value_of(rows, version, field);
        maker_.mend(row_.data(), version, key_.versions[edit.stored]);
        edits_->mend(edit.wave, before, row_.data());
    } else {
        for (const size_t position : maker_.remade())
            if (position < shape_.field_count())
                row_[position] = rows.value(version.values[position]);
        maker_.remake(row_.data(), version, key_.versions[edit.stored]);
        edits_->rewrite(edit.wave, before, row_.data());
    }
    // A mirror can remove a key's row and insert another.
    if (check_ && edit.kind == Edit::Kind::Remove && alone)
        check_->expect_gone(before);
    else if (check_ && (edit.kind == Edit::Kind::Close || edit.kind == Edit::Kind::Rewrite))
        check_->expect(row_.data());
}

// The edits are those of key_, whose versions are in the rows `stored`.
void Engine::add_edits(const RowStore& rows, const std::vector<RowId>& stored, const std::vector<Edit>& edits,
                       int64_t ordinal)
{
    first_values_.clear();
    updates_.clear();
    for (const Edit& edit : edits) {
        tally_.newest = std::max(tally_.newest, edit.version.end != forever ? edit.version.end : edit.version.start);
        if (edit.kind != Edit::Kind::Insert)
            updates_.push_back(&edit);
    }
    if (job_.direct != nullptr && updates_.size() > 1)
        std::stable_sort(updates_.begin(), updates_.end(), [](const Edit* a, const Edit* b) {
            return std::pair(a->wave, a->kind) < std::pair(b->wave, b->kind);
        });
    for (const Edit* edit : updates_) {
        pg::check_interrupts();
        add_edit(rows, stored, *edit, edits.size() == 1);
    }
    for (const Edit& edit : edits)
        if (edit.kind == Edit::Kind::Insert) {
            pg::check_interrupts();
            add_insert(rows, edit.version, ordinal);
        }
}

void Engine::note_key(const Cell* row)
{
    if (edited_keys_)
        edited_keys_->add(shape_.key.parts(row).data());
}

void Engine::remember(const KeyView& view, const timeline::Plan& plan, std::optional<timeline::Time> delivery)
{
    if (plan.marks.empty() && !plan.true_start && !delivery)
        return;
    const int64_t hash = shape_.key.hash(view.key_row);
    const Datum text = shape_.key.to_text(view.key_row);
    for (const timeline::Mark& mark : plan.marks) {
        store::Mark stored{store::Mark::Kind::Input, hash, {}, 0, text};
        codec_.value().write(mark, stored);
        if (mark.rank != timeline::unranked)
            stored.rank = cell(view.rows.order().to_text(view.rows.ranked(mark.rank)));
        remember(stored);
    }
    if (plan.true_start)
        remember({store::Mark::Kind::TrueStart, hash, {*plan.true_start, 0}, 0, text});
    if (delivery)
        remember({store::Mark::Kind::Delivery, hash, *delivery, 0, text});
}

void Engine::remember(store::Mark mark)
{
    mark.run = job_.run;
    (marks_ ? *marks_ : marks_.emplace()).add(mark);
    left_marks_ = true;
}

void Engine::clear(const target::Scopes& scopes, timeline::Instant at, const Observer& observer)
{
    std::vector<Cell> row(shape_.width() + shape_.locator.width());
    const pg::Arena row_memory;
    scopes.run("SELECT " + shape_.select_sql() + " FROM " + definition_.target.sql() + " AS t WHERE " +
                   scopes.covers_sql("t"),
               {}, [&](TupleTableSlot* slot) {
                   const pg::Within within(row_memory);
                   pg::call([&] { pg::load_cells(slot, row.data()); });
                   observer.on_missing(row.data());
                   tally_.counts.closed++;
                   observer.on_change(Action::Close, at, row.data(), nullptr);
                   if (edits_)
                       edits_->remove(row.data());
                   row_memory.reset();
               });
}

void Engine::mend(pg::Rows* keys, bool hashes)
{
    const timeline::Rules rules = shape_.table_rules(definition_);
    maker_.prepare_first_values();
    each_key(definition_, shape_, keys, [&](const RowStore& rows, const std::vector<RowId>& stored) {
        rows.versions_of(stored, key_.versions);
        for (size_t i = 0; hashes && i < stored.size(); i++)
            key_.versions[i].defects.stale_hash =
                key_.versions[i].end == forever && maker_.has_stale_hash(rows[stored[i]]);
        add_edits(rows, stored, timeline::mend(rules, rows, key_.versions).edits, 0);
    });
}

void Engine::rehash(pg::Rows& keys)
{
    each_key(definition_, shape_, &keys, [&](const RowStore& rows, const std::vector<RowId>& stored) {
        rows.versions_of(stored, key_.versions);
        for (size_t i = 0; i < stored.size(); i++)
            add_edit(rows, stored, {Edit::Kind::Rewrite, i, 0, key_.versions[i]}, false);
    });
}

std::optional<std::string> Engine::write(pg::Progress& progress)
{
    const write::Followed followed(definition_.target.oid, InvalidOid);
    edits_.value().write(progress);
    if (marks_)
        marks_->save(definition_.target.oid);
    marks_.reset();
    return check_ ? check_->check() : std::nullopt;
}

void Engine::update_main(const target::Scopes* scopes)
{
    write::update_main(definition_, shape_, edited_keys_ ? &*edited_keys_ : nullptr, scopes);
}

void Engine::update_keys_of_main()
{
    if (edited_keys_)
        write::update_keys_of_main(definition_, shape_, *edited_keys_);
}

void mend(const definition::Definition& definition, const definition::Shape& shape, pg::Rows* keys, bool hashes)
{
    // Nothing is inserted, so the run's number is written nowhere.
    Engine engine(definition, shape, {1, false});
    {
        const definition::PinnedSettings settings(definition.options);
        engine.mend(keys, hashes);
    }
    pg::Progress progress(definition.target.oid);
    engine.write(progress);
}

} // namespace scd2::engine
