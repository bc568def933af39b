#include "write/direct.h"

#include "write/conflicts.h"
#include "write/revisions.h"
#include "write/statements.h"

namespace scd2::write {

namespace {

// Few enough to stay in the processor's cache, unless that would leave each partition only a row or two.
constexpr size_t most_queued_bytes = 131072;
constexpr size_t most_queued_leaves = 16;

bool is_filled_by_default(const definition::Shape& shape, const pg::Column& column)
{
    const auto position = shape.find(column.name);
    return !position ||
           (shape.has(definition::Role::VersionId) && position == shape.position(definition::Role::VersionId));
}

// For each of the table's columns, and null for one that has none or needs none.
std::vector<Node*> defaults_of(const pg::Table& table, Relation relation, const definition::Shape& shape)
{
    std::vector<Node*> defaults;
    for (const pg::Column& column : table.columns)
        defaults.push_back(is_filled_by_default(shape, column)
                               ? pg::call([&] { return build_column_default(relation, column.number); })
                               : nullptr);
    return defaults;
}

bool only_keeps_revisions(Relation table)
{
    const TriggerDesc* all = table->trigdesc;
    if (!std::all_of(all->triggers, all->triggers + all->numtriggers, is_revision_trigger))
        return false;
    const std::optional<Revisions> revisions = find_revisions(RelationGetRelid(table));
    return revisions && revisions->watching;
}

// Whether the shape's values and the table's defaults make a whole row as they are.
bool has_plain_columns(const pg::Table& table, const definition::Shape& shape)
{
    for (const pg::Column& column : shape.columns)
        if (const pg::Column* stored = table.find(column.name);
            !column.computed && (stored == nullptr || !stored->type.same_as(column.type)))
            return false;
    for (const definition::Role role : {definition::Role::VersionId, definition::Role::EntityId})
        if (shape.has(role) && !shape.layout.column(role).has_default)
            return false;
    return std::none_of(table.columns.begin(), table.columns.end(), [&](const pg::Column& column) {
        return column.generated || (is_filled_by_default(shape, column) && column.type.base().oid != column.type.oid);
    });
}

// Whether a unique index can make one key's new version wait for the end of another key's old one.
bool has_rival_keys(const definition::Shape& shape)
{
    using definition::Role;
    return std::any_of(shape.indexes().begin(), shape.indexes().end(), [&](const pg::Index& index) {
        const auto holds = [&](const pg::Column& column) { return pg::contains(index.keys, column.name); };
        const auto holds_role = [&](Role role) { return shape.has(role) && holds(shape.layout.column(role)); };
        return index.unique && !std::all_of(shape.key.columns().begin(), shape.key.columns().end(), holds) &&
               !holds_role(Role::VersionId) && !holds_role(Role::VersionHash);
    });
}

ItemPointer tid_in(Cell stored)
{
    return reinterpret_cast<ItemPointer>(DatumGetPointer(stored.value));
}

} // namespace

std::unique_ptr<DirectWriter> DirectWriter::of(const definition::Definition& definition, const definition::Shape& shape,
                                               Use use)
{
    const pg::Table& table = definition.target;
    const pg::OpenRelation relation(table.oid, NoLock);
    const auto* form = relation->rd_rel;
    const bool plain = table.is_single_heap();
    if (form->relhasrules || form->relrowsecurity || form->relispartition || ExecutorCheckPerms_hook != nullptr ||
        !definition.options->main.empty() || (use == Use::KeyByKey && (!plain || has_rival_keys(shape))))
        return nullptr;
    if (relation->trigdesc != nullptr && !(use == Use::Steps && plain && only_keeps_revisions(relation.get())))
        return nullptr;
    std::optional<pg::Partitions> partitions = pg::Partitions::of(table);
    if (!partitions || !has_plain_columns(table, shape))
        return nullptr;
    const std::vector<Node*> defaults = defaults_of(table, relation.get(), shape);
    if (std::any_of(defaults.begin(), defaults.end(), pg::runs_other_code))
        return nullptr;
    for (const Oid oid : partitions->leaves()) {
        pg::check_interrupts();
        const pg::OpenRelation leaf(oid, plain ? NoLock : RowExclusiveLock);
        if ((!plain && leaf->trigdesc != nullptr) || !pg::HeapWriter::can_write(leaf.get()))
            return nullptr;
    }
    return std::unique_ptr<DirectWriter>(new DirectWriter(definition, shape, std::move(*partitions), defaults));
}

DirectWriter::DirectWriter(const definition::Definition& definition, const definition::Shape& shape,
                           pg::Partitions partitions, const std::vector<Node*>& defaults)
    : shape_(shape), table_(definition.target.oid), partitions_(std::move(partitions)),
      may_be_published_(partitions_.is_plain() || pg::has_publications()), leaves_(partitions_.leaves().size())
{
    const pg::OpenRelation relation(table_, NoLock);
    const TriggerDesc* triggers = pg::call([&] {
        state_ = CreateExecutorState();
        queue_memory_ = AllocSetContextCreateInternal(context_, "scd2 new rows", ALLOCSET_DEFAULT_SIZES);
        row_ = MakeSingleTupleTableSlot(CreateTupleDescCopy(relation->rd_att), &TTSOpsVirtual);
        return CopyTriggerDesc(relation->trigdesc);
    });
    for (int i = 0; triggers != nullptr && i < triggers->numtriggers; i++)
        if (OidIsValid(triggers->triggers[i].tgconstrrelid))
            revisions_ = &triggers->triggers[i];
    revisions_function_.fn_mcxt = state_->es_query_cxt;

    for (const pg::Column& column : shape.columns)
        places_.push_back(column.number - 1);
    for (size_t i = 0; i < defaults.size(); i++)
        if (Node* expression = defaults[i])
            defaults_.emplace_back(definition.target.columns[i].number - 1, pg::call([&] {
                                       return ExecPrepareExpr(reinterpret_cast<Expr*>(expression), state_);
                                   }));
    for (size_t i = 0; i < leaves_.size(); i++)
        leaf_indexes_[partitions_.leaves()[i]] = i;
}

DirectWriter::Open::Open(DirectWriter& writer) : writer_(writer)
{
    pg::call([&] {
        writer.state_->es_snapshot = GetActiveSnapshot();
        writer.state_->es_output_cid = GetCurrentCommandId(true);
    });
}

DirectWriter::Open::~Open()
{
    for (const size_t index : writer_.open_leaves_)
        writer_.leaves_[index].heap->close();
    writer_.open_leaves_.clear();
}

DirectWriter::Leaf& DirectWriter::open_leaf(size_t index)
{
    Leaf& leaf = leaves_[index];
    if (!leaf.heap) {
        const pg::Within within(context_);
        const pg::OpenRelation table(table_, NoLock);
        const pg::OpenRelation relation(partitions_.leaves()[index], NoLock);
        leaf = {std::make_unique<pg::HeapWriter>(relation.get(), state_, may_be_published_),
                pg::places_in(relation.get(), table.get())};
    }
    if (leaf.heap->table() == nullptr) {
        leaf.heap->open();
        open_leaves_.push_back(index);
    }
    return leaf;
}

DirectWriter::Leaf& DirectWriter::leaf_of(const Cell* place)
{
    if (partitions_.is_plain())
        return open_leaf(0);
    const auto found = leaf_indexes_.find(DatumGetObjectId(place[0].value));
    // Its partition has been detached since the row was read.
    if (found == leaf_indexes_.end()) {
        const pg::OpenRelation table(table_, NoLock);
        pg::call([&] { raise_conflict(table.get()); });
    }
    return open_leaf(found->second);
}

// Does for the row what the trigger of revisions would.
void DirectWriter::end_row(const Leaf& leaf, TriggerEvent event)
{
    if (revisions_ != nullptr) {
        TriggerData trigger{};
        trigger.tg_event = event | TRIGGER_EVENT_ROW;
        trigger.tg_relation = leaf.heap->table();
        trigger.tg_trigger = revisions_;
        trigger.tg_trigslot = event == TRIGGER_EVENT_INSERT ? leaf.heap->new_row() : leaf.heap->old_row();
        trigger.tg_newslot = leaf.heap->new_row();
        const pg::Within within(pg::call([&] { return GetPerTupleMemoryContext(state_); }));
        keep_revision(trigger, revisions_function_);
    }
    ResetPerTupleExprContext(state_);
}

bool DirectWriter::can_update(const std::vector<size_t>& positions) const
{
    return std::none_of(positions.begin(), positions.end(), [&](size_t position) {
        return partitions_.key_columns().count(shape_.columns[position].number) > 0;
    });
}

void DirectWriter::update(const std::vector<size_t>& positions, const Cell* row)
{
    // Not afterwards, which could part a closed version from the successor that inherits its keys.
    flush_if_full();
    const Leaf& leaf = leaf_of(row);
    TupleTableSlot* after = leaf.heap->begin_update(tid_in(row[1]));
    const Cell* value = row + shape_.locator.width();
    for (const size_t position : positions) {
        const int at = leaf.places[places_[position]];
        after->tts_values[at] = value->value;
        after->tts_isnull[at] = value++->isnull;
    }
    if (!leaf.heap->update(queue_memory_))
        pg::call([&] { raise_conflict(leaf.heap->table()); });
    end_row(leaf, TRIGGER_EVENT_UPDATE);
}

bool DirectWriter::insert(const std::vector<size_t>& positions, const Cell* row, std::optional<int64_t> rank)
{
    Datum* values = row_->tts_values;
    bool* nulls = row_->tts_isnull;
    std::fill_n(nulls, row_->tts_tupleDescriptor->natts, true);
    for (const size_t position : positions) {
        values[places_[position]] = row->value;
        nulls[places_[position]] = row++->isnull;
    }
    pg::call([&] {
        for (const auto& [at, expression] : defaults_)
            values[at] = ExecEvalExprSwitchContext(expression, GetPerTupleExprContext(state_), &nulls[at]);
    });
    const std::optional<size_t> index = partitions_.leaf_for(values, nulls);
    if (!index)
        return false;

    const Leaf& leaf = open_leaf(*index);
    TupleTableSlot* made = leaf.heap->begin_insert();
    for (size_t i = 0; i < leaf.places.size(); i++)
        if (const int at = leaf.places[i]; at >= 0) {
            made->tts_values[at] = values[i];
            made->tts_isnull[at] = nulls[i];
        }
    ItemPointer place = leaf.heap->queue(queue_memory_);
    if (rank && !shape_.key.empty())
        ranked_.push_back({*index, *rank, place});
    end_row(leaf, TRIGGER_EVENT_INSERT);
    flush_if_full();
    return true;
}

void DirectWriter::flush_if_full()
{
    if (MemoryContextMemAllocated(queue_memory_, false) >=
        most_queued_bytes * std::min(leaves_.size(), most_queued_leaves))
        flush();
}

AttrNumber DirectWriter::later_column(const Leaf& leaf) const
{
    return static_cast<AttrNumber>(leaf.places[places_[shape_.key.positions()[0]]] + 1);
}

void DirectWriter::flush()
{
    if (queue_memory_->isReset)
        return;
    if (!ranked_.empty() && !unindexed_)
        unindexed_.emplace(pg::Types{pg::Type::of(INT8OID), pg::Type::of(INT8OID), pg::Type::of(TIDOID)},
                           partitions_.is_plain() ? std::vector<size_t>{0} : std::vector<size_t>{1, 0},
                           pg::work_mem_share(8));
    for (const size_t index : open_leaves_) {
        const pg::Within within(queue_memory_);
        leaves_[index].heap->flush(ranked_.empty() ? AttrNumber{0} : later_column(leaves_[index]));
        ResetPerTupleExprContext(state_);
    }
    for (const Ranked& ranked : ranked_) {
        const std::array<Cell, 3> row = {cell(Int64GetDatum(ranked.rank)), cell(UInt64GetDatum(ranked.leaf)),
                                         cell(PointerGetDatum(ranked.place))};
        unindexed_.value().add(row.data());
    }
    ranked_.clear();
    MemoryContextReset(queue_memory_);
}

void DirectWriter::finish()
{
    flush();
    while (const Cell* row = unindexed_ ? unindexed_->next() : nullptr) {
        const Leaf& leaf = open_leaf(DatumGetUInt64(row[1].value));
        leaf.heap->add_later_entries(tid_in(row[2]), later_column(leaf));
        ResetPerTupleExprContext(state_);
    }
    unindexed_.reset();
}

void DirectWriter::write_all(PlacedRows& rows, const std::function<void(const Cell*)>& write)
{
    {
        const Open open(*this);
        while (const Cell* row = rows.next())
            write(row);
        flush();
    }
    pg::call([] { CommandCounterIncrement(); });
}

void DirectWriter::update_all(const std::vector<size_t>& positions, PlacedRows& rows)
{
    if (!positions.empty())
        write_all(rows, [&](const Cell* row) { update(positions, row); });
}

void DirectWriter::remove_all(PlacedRows& places)
{
    write_all(places, [&](const Cell* place) {
        const Leaf& leaf = leaf_of(place);
        if (!leaf.heap->remove(tid_in(place[1])))
            pg::call([&] { raise_conflict(leaf.heap->table()); });
        end_row(leaf, TRIGGER_EVENT_DELETE);
    });
}

void update_placed(const definition::Shape& shape, DirectWriter* direct, const pg::Columns& columns, PlacedRows& rows)
{
    std::vector<size_t> positions;
    for (const pg::Column& column : columns)
        if (const auto position = shape.find(column.name))
            positions.push_back(*position);
    if (direct != nullptr && positions.size() == columns.size() && direct->can_update(positions))
        direct->update_all(positions, rows);
    else
        update_rows(shape.locator, columns, rows.for_statement(), shape.plans());
}

} // namespace scd2::write
