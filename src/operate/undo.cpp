#include "operate/undo.h"

#include <unordered_set>

#include "capture/calls.h"
#include "definition/soundness.h"
#include "engine/engine.h"
#include "operate/removal.h"
#include "run/consume.h"
#include "store/journal.h"
#include "store/marks.h"
#include "store/rejects.h"
#include "store/runs.h"
#include "target/scopes.h"
#include "target/target.h"
#include "timeline/mend.h"
#include "write/main_table.h"
#include "write/statements.h"

namespace scd2::operate {

using definition::Definition;
using definition::Role;
using store::JournalPage;

namespace {

const std::string verb = "undo runs on";

// What all pages share.
struct Undoing {
    const Definition& definition;
    const definition::Shape& shape;
    const Cell* scope; // null for the whole table
    pg::Rows* keys;    // if given, it gets the key of each row that is changed or removed
    engine::Lookup lookup{definition, shape, true};
    // A table that it can write has no trigger of a user's, and so no foreign key refers to it.
    std::unique_ptr<write::DirectWriter> direct =
        write::DirectWriter::of(definition, shape, write::DirectWriter::Use::Steps);
};

class PageUndo {
public:
    PageUndo(Undoing& undoing, JournalPage page)
        : definition_(undoing.definition), table_(definition_.target), shape_(undoing.shape), undoing_(undoing),
          page_(std::move(page)), count_(page_.columns.empty() ? 0 : page_.cells.size() / page_.columns.size())
    {
        // A column that has been dropped since has nothing to go back to.
        for (size_t i = page_.identifying; i < page_.columns.size(); i++)
            if (const pg::Column* column = table_.find(page_.columns[i]); column != nullptr && !column->generated) {
                restored_.push_back(*column);
                positions_.push_back(i);
                traits_.emplace_back(column->type);
            }
    }

    void run()
    {
        if (page_.kind == JournalPage::Kind::Filled)
            return empty_table();
        if (page_.kind == JournalPage::Kind::Deleted) {
            pg::Rows rows(pg::types_of(restored_));
            read(false, [&](const Cell* row) { rows.add(row); });
            return write::insert_rows(table_, restored_, rows);
        }
        write::PlacedRows rows(shape_.locator, restored_);
        read(true, [&](const Cell* row) { rows.add(row); });
        if (page_.kind == JournalPage::Kind::Updated)
            write::update_placed(shape_, undoing_.direct.get(), restored_, rows);
        else if (undoing_.direct)
            undoing_.direct->remove_all(rows);
        else
            remove_versions(shape_.locator, rows.for_statement(), verb);
    }

private:
    using Place = std::vector<Cell>;

    Cell text(size_t row, size_t column) const { return page_.cells[row * page_.columns.size() + column]; }

    // Row after row has the same times and flags, and reading a time is slow.
    std::vector<Cell> values_of(size_t column, const value::Traits& traits) const
    {
        std::vector<Cell> values(count_);
        for (size_t row = 0; row < count_; row++) {
            pg::check_interrupts();
            const Cell now = text(row, column);
            const Cell last = row > 0 ? text(row - 1, column) : null_cell;
            const bool repeats = !now.isnull && !last.isnull && datumIsEqual(now.value, last.value, false, -1);
            values[row] = repeats ? values[row - 1] : traits.from_text(now);
        }
        return values;
    }

    // Gives the restored values of each row, after its place if `placed`.
    void read(bool placed, const std::function<void(const Cell*)>& visit) const
    {
        const definition::PinnedSettings settings(definition_.options);
        const std::vector<Place> rows = placed ? locate() : std::vector<Place>(count_);
        std::vector<std::vector<Cell>> columns(restored_.size());
        for (size_t i = 0; i < restored_.size(); i++)
            columns[i] = values_of(positions_[i], traits_[i]);
        std::vector<Cell> values;
        for (size_t row = 0; row < count_; row++) {
            pg::check_interrupts();
            values = rows[row];
            for (const std::vector<Cell>& column : columns)
                values.push_back(column[row]);
            visit(values.data());
        }
    }

    // Finds each row by the values that the run left in it. Of rows that look the same, the newest is taken.
    std::vector<Place> locate() const
    {
        std::vector<size_t> identity;
        std::vector<std::vector<Cell>> wanted(count_, std::vector<Cell>(shape_.width(), null_cell));
        for (size_t i = 0; i < page_.identifying; i++)
            if (const auto position = shape_.find(page_.columns[i])) {
                identity.push_back(*position);
                const std::vector<Cell> values = values_of(i, shape_.traits[*position]);
                for (size_t row = 0; row < count_; row++)
                    wanted[row][*position] = values[row];
            }
        for (std::vector<Cell>& row : wanted)
            shape_.compute_start(row.data());

        std::vector<const Cell*> probes(count_);
        std::transform(wanted.begin(), wanted.end(), probes.begin(), [](const auto& row) { return row.data(); });
        std::vector<std::vector<Place>> found(count_);
        undoing_.lookup.fetch(probes, engine::Extent::All, [&](size_t row, const Cell* stored) {
            if (std::all_of(identity.begin(), identity.end(),
                            [&](size_t i) { return shape_.traits[i].equal(stored[i], wanted[row][i]); }))
                found[row].emplace_back(stored + shape_.width(), stored + shape_.width() + shape_.locator.width());
        });

        std::unordered_set<std::string> taken(count_);
        std::vector<Place> places;
        for (size_t row = 0; row < count_; row++) {
            const auto free = std::find_if(found[row].rbegin(), found[row].rend(), [&](const Place& place) {
                return taken.insert(shape_.locator.identify(place.data())).second;
            });
            if (free == found[row].rend())
                refuse_changed("A version of key " + shape_.key.show(wanted[row].data()) +
                               " is not as the run left it. An edit causes that, and so does a change of type "
                               "that gave a column other values.");
            places.push_back(std::move(*free));
            if (undoing_.keys != nullptr)
                undoing_.keys->add(shape_.key.parts(wanted[row].data()).data());
        }
        return places;
    }

    void empty_table() const
    {
        pg::Rows places(shape_.locator.types());
        pg::Parameters parameters;
        const Cell* scope = undoing_.scope;
        const std::string in_scope = scope != nullptr ? " AND " + shape_.scope.is_sql("t.", scope, parameters) : "";
        find_places(shape_.locator,
                    shape_.layout.is_member_sql("t.") + " AND NOT " + shape_.layout.is_set_sql(Role::IsInferred, "t.") +
                        in_scope,
                    parameters, places);
        if (const int64_t written = std::stoll(pg::from_text(page_.cells[0].value)); places.size() > written)
            refuse_changed("The run left " + std::to_string(written) + " rows, and there are " +
                           std::to_string(places.size()) + ".");
        remove_versions(shape_.locator, places, verb);
    }

    [[noreturn]] void refuse_changed(const std::string& detail) const
    {
        pg::refuse(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                   "cannot undo run " + std::to_string(page_.run) + ": " + table_.label() + " has been edited since",
                   detail, "Take back that edit first, or load the right data with a new run.");
    }

    const Definition& definition_;
    const pg::Table& table_;
    const definition::Shape& shape_;
    Undoing& undoing_;
    JournalPage page_;
    size_t count_;
    pg::Columns restored_;
    std::vector<size_t> positions_;
    std::vector<value::Traits> traits_;
};

// The latest first.
std::vector<int64_t> choose_runs(const Definition& definition, std::optional<int64_t> scope,
                                 std::optional<int64_t> to_run)
{
    const std::string label = definition.target.label();
    if (to_run && *to_run != 0 && !store::is_run_of(definition.target.oid, *to_run))
        pg::refuse(ERRCODE_INVALID_PARAMETER_VALUE, "run " + std::to_string(*to_run) + " is not a run on " + label, "",
                   "Take to_run from scd2.runs, or pass 0 to undo every run.");
    const auto done = store::done_runs(definition, to_run.value_or(0), to_run ? PG_INT64_MAX : 1, scope);
    if (done.empty() && !to_run)
        pg::refuse(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                   "table " + label + " has no run to undo" + (scope ? " in that scope" : ""), "",
                   "scd2.runs lists its runs.");

    std::vector<int64_t> runs;
    for (const store::DoneRun& run : done) {
        if (scope && !run.of_one_scope)
            pg::refuse(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                       "cannot undo run " + std::to_string(run.id) + " on " + label + " for one scope",
                       "It was a run on several scopes, or a retraction.",
                       "Load the right data into this scope with a new run. scd2.undo can take the run back, but only "
                       "for all its scopes and with every later run.");
        if (run.id <= run.undo_after)
            pg::refuse(
                ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                "cannot undo run " + std::to_string(done.back().id) + " on " + label,
                "Undo reaches back keep_undo runs that wrote something, here " +
                    std::to_string(definition.options->keep_undo) +
                    ", and not past a prune, a truncate, a compact, a change of keys or an erase in an input. "
                    "The oldest state within reach is that after run " +
                    std::to_string(run.undo_after) + ".",
                "Load the right data with a new run. Restoring a backup would lose every run since it was made.");
        runs.push_back(run.id);
    }
    return runs;
}

} // namespace

int64_t undo(const std::string& name, const std::optional<std::string>& scope, std::optional<int64_t> to_run)
{
    target::Target target(name, target::Access::Write, {target::Hold::Writers});
    Definition& definition = target.definition;
    const Oid table = definition.target.oid;
    capture::refuse_if_captured(definition, verb);
    need_to_remove(definition.target, verb);
    need_main_rights(definition);
    const definition::Shape shape(definition);
    const target::Scopes scopes = [&] {
        const definition::PinnedSettings settings(definition.options);
        return target::Scopes(definition, shape, scope);
    }();
    const std::vector<int64_t> runs =
        choose_runs(definition, scope ? std::optional(scopes.ids()[0]) : std::nullopt, to_run);
    if (runs.empty())
        return 0;
    const int64_t after = runs.back() - 1;
    const store::OnlyRuns only = scope ? std::optional(runs) : std::nullopt;
    // The journal knows nothing of derived columns that are newer than a run.
    std::optional<pg::Rows> keys;
    if (timeline::has_derived_values(shape.table_rules(definition)))
        keys.emplace(pg::types_of(shape.key.columns()));
    Undoing undoing{definition, shape, scopes.given(), keys ? &*keys : nullptr};
    for (const int64_t page : store::pages_after(table, after, only)) {
        const pg::Scratch scratch;
        PageUndo(undoing, store::load_page(page)).run();
    }
    if (keys && keys->size() > 0)
        engine::mend(definition, shape, &*keys, false);
    write::update_main(definition, shape);

    for (const store::ConsumingRun& consuming : store::consuming_runs(table, after))
        if (std::binary_search(runs.rbegin(), runs.rend(), consuming.run))
            run::put_back(definition, consuming);

    store::drop_pages(table, after, PG_INT64_MAX, only);
    store::drop_rejects(table, after, PG_INT64_MAX, only);
    if (definition.state.of_scopes().remembers) {
        const definition::PinnedSettings settings(definition.options);
        store::forget_marks_after(table, after, only, scope ? cell(shape.scope.to_text(scopes.given())) : null_cell);
    }
    store::mark_undone(table, after, only);

    // Runs on other scopes can have followed, and their rows have the columns that the undone ones brought.
    const std::vector<store::DoneRun> last = store::done_runs(definition, 0, 1);
    definition.state.note_undo(last.empty() ? after : std::max(after, last[0].id),
                               definition::newest_boundary(definition, shape.layout), definition::has_rows(definition),
                               definition.mode() == definition::Mode::History && last.empty());
    target.save();
    return static_cast<int64_t>(runs.size());
}

} // namespace scd2::operate
