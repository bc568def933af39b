#include "write/edits.h"

#include "write/conflicts.h"

#include "write/statements.h"

namespace scd2::write {

namespace {

// Removals make room for updates, and updates for inserts. Each wave of updates has two steps.
constexpr int32_t removal_step = 0;
constexpr int32_t insert_step = PG_INT32_MAX;

} // namespace

Edits::Edits(const definition::Definition& definition, const definition::Shape& shape, const RowMaker& maker,
             Contents contents, std::optional<int64_t> undoable_run)
    : definition_(definition), shape_(shape), maker_(maker), contents_(contents),
      inserted_columns_(shape.pick(maker.made())), row_(shape.width() + shape.locator.width() + 2)
{
    if (undoable_run)
        journal_.emplace(definition, shape, *undoable_run);
    if (contents == Contents::NewTable && BulkLoad::can_load(definition.target, inserted_columns_))
        bulk_.emplace(definition.target, inserted_columns_);
}

void Edits::sort_inserts()
{
    pg::Types types = pg::types_of(inserted_columns_);
    types.insert(types.end(), 2, pg::Type::of(INT8OID));
    unordered_.emplace(types, std::vector{types.size() - 2, types.size() - 1}, pg::work_mem_share(4));
}

void Edits::remove(const Cell* stored)
{
    if (!removals_)
        removals_.emplace(shape_.locator.types());
    removals_->add(stored + shape_.width());
    count_++;
}

void Edits::update(int32_t step, const std::vector<size_t>& positions, const Cell* stored, const Cell* after)
{
    auto values = std::copy_n(stored + shape_.width(), shape_.locator.width(), row_.begin());
    std::transform(positions.begin(), positions.end(), values, [&](size_t position) { return after[position]; });
    if (direct_ != nullptr)
        return direct_->update(positions, row_.data());
    std::unique_ptr<Updates>& updates = updates_[step];
    if (!updates)
        updates.reset(new Updates{shape_.pick(positions), PlacedRows(shape_.locator, shape_.pick(positions))});
    updates->rows.add(row_.data());
    if (journal_)
        journal_->updated(step, positions, stored, after);
    count_++;
}

void Edits::close(int32_t wave, const Cell* stored, const Cell* after)
{
    update(2 * wave + 1, maker_.closed(), stored, after);
}

void Edits::rewrite(int32_t wave, const Cell* stored, const Cell* after)
{
    update(2 * wave + 2, maker_.remade(), stored, after);
}

// Repair makes no other updates, so these can share their steps.
void Edits::mend(int32_t wave, const Cell* stored, const Cell* after)
{
    update(2 * wave + 1, maker_.mended(), stored, after);
}

void Edits::insert(bool had_current, int64_t ordinal, const Cell* row)
{
    const std::vector<size_t>& positions = maker_.made();
    for (size_t i = 0; i < positions.size(); i++)
        row_[i] = row[positions[i]];
    if (direct_ != nullptr && direct_->insert(positions, row_.data()))
        return;
    if (unordered_) {
        const int64_t order = ordinal + (had_current ? INT64_C(1) << 62 : 0);
        in_key_order_ &= std::exchange(last_order_, order) <= order;
        row_[positions.size()] = cell(Int64GetDatum(order));
        row_[positions.size() + 1] = cell(Int64GetDatum(count_));
        unordered_->add(row_.data());
    } else {
        queue_insert(had_current, row_.data());
    }
    if (journal_ && !fills_table())
        journal_->inserted(insert_step, row);
    count_++;
    insert_count_++;
}

void Edits::queue_insert(bool had_current, const Cell* row)
{
    if (bulk_)
        return bulk_->add(row);
    std::optional<pg::Rows>& rows = inserts_[had_current ? 1 : 0];
    if (!rows)
        rows.emplace(pg::types_of(inserted_columns_));
    rows->add(row);
}

void Edits::write_removals()
{
    if (!removals_)
        return;
    if (!journal_)
        return delete_rows(shape_.locator, *removals_);
    pg::Rows deleted(pg::types_of(stored_columns(definition_.target)));
    delete_rows(shape_.locator, *removals_, &deleted);
    const definition::PinnedSettings settings(definition_.options);
    journal_->deleted(removal_step, deleted);
}

std::unique_ptr<DirectWriter> Edits::direct_writer() const
{
    const Oid table = definition_.target.oid;
    return !bulk_ && pg::has_right(table, ACL_INSERT) && pg::has_right(table, ACL_UPDATE)
               ? DirectWriter::of(definition_, shape_, DirectWriter::Use::Steps)
               : nullptr;
}

void Edits::insert_directly(DirectWriter& direct, pg::Progress& progress)
{
    const std::vector<size_t>& positions = maker_.made();
    std::optional<pg::Rows> homeless;
    const auto insert = [&](const Cell* row, std::optional<int64_t> rank) {
        if (!direct.insert(positions, row, rank))
            (homeless ? *homeless : homeless.emplace(pg::types_of(inserted_columns_))).add(row);
        progress.advance();
    };
    {
        const DirectWriter::Open open(direct);
        for (const Cell* row = nullptr; unordered_ && (row = unordered_->next()) != nullptr;)
            insert(row, in_key_order_ ? std::nullopt : std::optional(DatumGetInt64(row[positions.size() + 1].value)));
        unordered_.reset();
        for (auto& rows : inserts_)
            for (const Cell* row = nullptr; rows && (row = rows->next()) != nullptr;)
                insert(row, std::nullopt);
        direct.finish();
    }
    pg::call([] { CommandCounterIncrement(); });
    // The server has the words for a row that no partition takes.
    if (homeless)
        insert_rows(definition_.target, inserted_columns_, *homeless);
}

void Edits::insert_by_sql(pg::Progress& progress)
{
    for (const Cell* row = nullptr; unordered_ && (row = unordered_->next()) != nullptr;)
        queue_insert(false, row);
    unordered_.reset();
    if (bulk_)
        bulk_->finish();
    bulk_.reset();

    std::optional<Numbering> numbering = insert_count_ > 0 ? maker_.numbering() : std::nullopt;
    for (auto& rows : inserts_) {
        if (!rows)
            continue;
        insert_rows(definition_.target, inserted_columns_, *rows, numbering, shape_.plans());
        progress.advance(rows->size());
        if (numbering)
            numbering->last += rows->size();
        rows.reset();
    }
}

void Edits::write(pg::Progress& progress)
{
    if (count_ == 0 && !bulk_)
        return;
    progress.begin(pg::Phase::Writing, static_cast<double>(count_));
    write_removals();
    progress.advance(removals_ ? removals_->size() : 0);
    const std::unique_ptr<DirectWriter> direct = direct_writer();
    for (auto& [step, updates] : updates_) {
        update_placed(shape_, direct.get(), updates->columns, updates->rows);
        progress.advance(updates->rows.size());
        updates.reset();
    }
    try {
        if (direct)
            insert_directly(*direct, progress);
        else
            insert_by_sql(progress);
    } catch (const pg::Error& error) {
        refuse_if_inserted(shape_, error);
        throw;
    }

    if (journal_ && fills_table() && insert_count_ > 0)
        journal_->filled(insert_step, insert_count_);
    if (journal_)
        journal_->flush();
}

} // namespace scd2::write
