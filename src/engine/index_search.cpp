#include "engine/index_search.h"

#include "pg/audit.h"

namespace scd2::engine {

using definition::Role;

namespace {

// For each partition. A scan that is shared reads a whole page of the index at once.
constexpr size_t least_probes_to_walk = 8;

bool is_plain(const definition::Definition& definition, const definition::Shape& shape)
{
    const pg::Table& table = definition.target;
    if (!table.exists() || !table.is_local() || !shape.layout.has_window() || pg::hides_rows(table.oid))
        return false;
    if (shape.has(Role::VersionId))
        if (const pg::Type& id = shape.layout.column(Role::VersionId).type; id.is_integer() && !id.by_value)
            return false;
    const pg::OpenRelation relation(table.oid, NoLock);
    return std::all_of(shape.columns.begin(), shape.columns.end(), [&](const pg::Column& column) {
        return column.exists() && !column.widened &&
               TupleDescAttr(relation->rd_att, column.number - 1)->attgenerated != 'v';
    });
}

// Whether the first columns are in the ascending default order of their types, for every snapshot.
bool has_usual_order(const pg::Table& table, const pg::Index& index, size_t columns)
{
    const pg::OpenRelation relation(index.oid, AccessShareLock);
    for (size_t i = 0; i < columns; i++) {
        const Oid type = table.find(index.keys[i])->type.base().oid;
        if (relation->rd_indoption[i] != 0 ||
            relation->rd_opfamily[i] !=
                pg::call([&] { return lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY); })->btree_opf)
            return false;
    }
    return !relation->rd_index->indcheckxmin;
}

const pg::Index* index_of_versions(const pg::Table& table, const definition::Shape& shape)
{
    const pg::Strings key = pg::names_of(shape.key.columns());
    for (const pg::Index& index : shape.indexes())
        if (!index.partial && index.keys.size() > key.size() &&
            std::is_permutation(key.begin(), key.end(), index.keys.begin()) &&
            index.keys[key.size()] == shape.layout.column(Role::ValidFrom).name &&
            has_usual_order(table, index, key.size() + 1))
            return &index;
    return nullptr;
}

// A partition's index that starts as its table's `model` does. `places` are those of pg::places_in().
std::optional<Oid> index_like(Oid model, int width, Relation leaf, const std::vector<int>& places)
{
    const pg::OpenRelation wanted(model, NoLock);
    const int16* wanted_numbers = wanted->rd_index->indkey.values;
    const List* oids = pg::call([&] { return RelationGetIndexList(leaf); });
    for (int n = 0; n < list_length(oids); n++) {
        const pg::OpenRelation index(list_nth_oid(oids, n), AccessShareLock);
        const auto* form = index->rd_index;
        const int16* numbers = form->indkey.values;
        bool alike = index->rd_rel->relam == BTREE_AM_OID && form->indisvalid && !form->indcheckxmin &&
                     form->indnkeyatts >= width && heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, nullptr);
        for (int i = 0; alike && i < width; i++)
            alike = numbers[i] == places[wanted_numbers[i] - 1] + 1 && index->rd_indoption[i] == 0 &&
                    index->rd_opfamily[i] == wanted->rd_opfamily[i] &&
                    index->rd_indcollation[i] == wanted->rd_indcollation[i];
        if (alike)
            return form->indexrelid;
    }
    return std::nullopt;
}

} // namespace

std::unique_ptr<IndexSearch> IndexSearch::of(const definition::Definition& definition, const definition::Shape& shape,
                                             const std::vector<size_t>& matched)
{
    const pg::Index* index = is_plain(definition, shape) ? index_of_versions(definition.target, shape) : nullptr;
    std::optional<pg::Partitions> partitions = index != nullptr ? pg::Partitions::of(definition.target) : std::nullopt;
    if (!partitions)
        return nullptr;
    for (const AttrNumber number : partitions->key_columns())
        if (std::none_of(matched.begin(), matched.end(), [&](size_t i) { return shape.columns[i].number == number; }))
            return nullptr;

    std::vector<size_t> positions;
    for (size_t i = 0; i < matched.size(); i++)
        positions.push_back(shape.find(index->keys[i]).value());
    return std::unique_ptr<IndexSearch>(
        new IndexSearch(definition, shape, std::move(*partitions), index->oid, std::move(positions)));
}

IndexSearch::IndexSearch(const definition::Definition& definition, const definition::Shape& shape,
                         pg::Partitions partitions, Oid index, std::vector<size_t> positions)
    : shape_(shape), table_(definition.target.oid), index_(index), partitions_(std::move(partitions)),
      positions_(std::move(positions)),
      has_unknown_members_(shape.has(Role::VersionId) && shape.layout.column(Role::VersionId).type.is_integer()),
      leaves_(partitions_.leaves().size()), row_(shape.width() + shape.locator.width())
{
    pg::declare_read(definition.target, shape.columns);
}

IndexSearch::Leaf& IndexSearch::leaf_at(size_t index)
{
    if (leaves_[index])
        return *leaves_[index];
    const pg::Within within(context_);
    const Oid oid = partitions_.leaves()[index];
    const pg::OpenRelation table(table_, NoLock);
    const pg::OpenRelation relation(oid, partitions_.is_plain() ? NoLock : AccessShareLock);
    const std::vector<int> places = pg::places_in(relation.get(), table.get());

    auto leaf = std::make_unique<Leaf>();
    leaf->oid = oid;
    for (const pg::Columns* columns : {&shape_.columns, &shape_.locator.routing()})
        for (const pg::Column& column : *columns)
            leaf->places.push_back(places[column.number - 1]);
    const int width = static_cast<int>(shape_.key.size()) + 1;
    if (const auto own = partitions_.is_plain() ? index_ : index_like(index_, width, relation.get(), places)) {
        TupleDesc description = leaf->index.emplace(oid, *own, positions_.size()).description();
        leaf->kept = pg::call([&] { return MakeSingleTupleTableSlot(description, &TTSOpsHeapTuple); });
    }
    return *(leaves_[index] = std::move(leaf));
}

void IndexSearch::route(const std::vector<const Cell*>& probes, std::vector<size_t>& left)
{
    routed_.clear();
    if (partitions_.is_plain()) {
        for (size_t probe = 0; probe < probes.size(); probe++)
            routed_.emplace_back(0, probe);
        return;
    }

    std::array<Datum, MaxHeapAttributeNumber> values{};
    std::array<bool, MaxHeapAttributeNumber> nulls{};
    for (size_t probe = 0; probe < probes.size(); probe++) {
        for (const size_t position : positions_) {
            const int at = shape_.columns[position].number - 1;
            values[at] = probes[probe][position].value;
            nulls[at] = probes[probe][position].isnull;
        }
        if (const std::optional<size_t> leaf = partitions_.leaf_for(values.data(), nulls.data()))
            routed_.emplace_back(*leaf, probe);
        else
            left.push_back(probe);
    }
    std::sort(routed_.begin(), routed_.end());
}

// Returns a copy, which is also in the leaf's slot, or null.
HeapTuple IndexSearch::next_member(const Leaf& leaf, pg::IndexProbe::Open& search) const
{
    while (TupleTableSlot* found = search.next()) {
        HeapTuple tuple = pg::call([&] {
            HeapTuple copy = ExecCopySlotHeapTuple(found);
            copy->t_self = found->tts_tid;
            slot_getallattrs(ExecStoreHeapTuple(copy, leaf.kept, false));
            return copy;
        });
        if (!has_unknown_members_)
            return tuple;
        const size_t position = shape_.position(Role::VersionId);
        const int at = leaf.places[position];
        if (leaf.kept->tts_isnull[at] ||
            value::integer_of(shape_.traits[position], cell(leaf.kept->tts_values[at])) > 0)
            return tuple;
    }
    return nullptr;
}

// False if two have one start, since the index does not know which is older.
bool IndexSearch::gather_members(const Leaf& leaf, pg::IndexProbe::Open& search)
{
    const size_t position = shape_.position(Role::ValidFrom);
    const int at = leaf.places[position];
    Cell later = null_cell;
    while (HeapTuple tuple = next_member(leaf, search)) {
        const Cell start{leaf.kept->tts_values[at], leaf.kept->tts_isnull[at]};
        if (!members_.empty() && shape_.traits[position].equal(start, later))
            return false;
        members_.push_back(tuple);
        later = start;
    }
    return true;
}

const Cell* IndexSearch::row_of(const Leaf& leaf, HeapTuple tuple)
{
    if (TTS_EMPTY(leaf.kept) || reinterpret_cast<HeapTupleTableSlot*>(leaf.kept)->tuple != tuple)
        pg::call([&] { slot_getallattrs(ExecStoreHeapTuple(tuple, leaf.kept, false)); });
    const size_t width = shape_.width();
    for (size_t i = 0; i < leaf.places.size(); i++)
        row_[i < width ? i : i + 2] = {leaf.kept->tts_values[leaf.places[i]], leaf.kept->tts_isnull[leaf.places[i]]};
    row_[width] = cell(ObjectIdGetDatum(leaf.oid));
    row_[width + 1] = cell(PointerGetDatum(&tuple->t_self));
    return row_.data();
}

std::vector<size_t> IndexSearch::find(const std::vector<const Cell*>& probes, Extent extent, const VisitVersion& visit)
{
    std::vector<size_t> left;
    route(probes, left);
    // Probes mostly come in the order of their keys, and the index is read backwards.
    for (auto next = routed_.rbegin(); next != routed_.rend();) {
        const size_t index = next->first;
        Leaf& leaf = leaf_at(index);
        std::optional<pg::IndexProbe::Open> search;
        if (leaf.index)
            search.emplace(*leaf.index);
        if (search && probes.size() >= least_probes_to_walk * leaves_.size())
            search->expect_descending();
        for (; next != routed_.rend() && next->first == index; ++next) {
            members_.clear();
            if (search)
                search->seek(probes[next->second], positions_);
            if (!search || (extent == Extent::All && !gather_members(leaf, *search))) {
                left.push_back(next->second);
                continue;
            }
            if (HeapTuple last = extent == Extent::Last ? next_member(leaf, *search) : nullptr)
                members_.push_back(last);
            for (auto member = members_.rbegin(); member != members_.rend(); ++member)
                visit(next->second, row_of(leaf, *member));
        }
    }
    std::sort(left.begin(), left.end());
    return left;
}

} // namespace scd2::engine
