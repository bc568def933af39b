#include "engine/write_check.h"

#include "engine/lookup.h"
#include "write/revisions.h"

namespace scd2::engine {

using definition::Role;

namespace {

constexpr size_t batch_bytes = size_t{4} << 20;

pg::Types types_with_tag(const definition::Shape& shape)
{
    pg::Types types = pg::types_of(shape.columns);
    types.push_back(pg::Type::of(CHAROID));
    return types;
}

bool has_trigger_of_user(Oid table)
{
    const pg::OpenRelation relation(table, NoLock);
    const TriggerDesc* all = relation->trigdesc;
    return all != nullptr && std::any_of(all->triggers, all->triggers + all->numtriggers, [](const Trigger& trigger) {
               return !trigger.tgisinternal && !write::is_revision_trigger(trigger);
           });
}

} // namespace

// A reload keeps no history, and has no index to find its rows by.
bool WriteCheck::is_needed(const definition::Definition& definition)
{
    const pg::Table& table = definition.target;
    if (definition.mode() == definition::Mode::Reload)
        return false;
    if (pg::OpenRelation(table.oid, NoLock)->rd_rel->relhasrules)
        return true;
    const std::vector<Oid> family =
        table.has_children ? pg::family_of(table.oid, AccessShareLock) : std::vector{table.oid};
    return std::any_of(family.begin(), family.end(), has_trigger_of_user);
}

WriteCheck::WriteCheck(const definition::Definition& definition, const definition::Shape& shape)
    : definition_(definition), shape_(shape), types_(types_with_tag(shape)), rows_(types_)
{
    for (const Role role : {Role::ValidTo, Role::Period, Role::IsCurrent, Role::IsDeleted, Role::IsInferred})
        if (shape.has(role) && !shape.layout.column(role).generated)
            controls_.push_back(shape.position(role));
    compared_ = shape.hashed();
}

void WriteCheck::add(const Cell* row, Expected expected)
{
    std::vector<Cell> tagged(row, row + shape_.width());
    tagged.push_back(cell(CharGetDatum(static_cast<char>(expected))));
    rows_.add(tagged.data());
}

void WriteCheck::expect(const Cell* row)
{
    add(row, Expected::Row);
}

void WriteCheck::expect_gone(const Cell* row)
{
    add(row, Expected::Nothing);
}

std::optional<size_t> WriteCheck::difference(const std::vector<size_t>& positions, const Cell* a, const Cell* b) const
{
    for (const size_t i : positions)
        if (!shape_.traits[i].equal(a[i], b[i]))
            return i;
    return std::nullopt;
}

void WriteCheck::refuse(const Cell* row, const std::string& what) const
{
    pg::refuse(ERRCODE_TRIGGERED_DATA_CHANGE_VIOLATION,
               "a trigger or rule on " + definition_.target.label() + " changed or diverted a write of key " +
                   shape_.key.show(row),
               what,
               "Let the table's triggers and rules pass every row that scd2 writes, or have them raise an error.");
}

void WriteCheck::check_batch(const std::vector<const Cell*>& wanted)
{
    // A table with no window can have several rows that fit. The closest counts.
    struct Found {
        bool row = false;
        bool same_values = false;
        bool same_hash = true;
        size_t column = 0;
    };
    std::vector<Found> found(wanted.size());
    Lookup(definition_, shape_, true).fetch(wanted, Extent::All, [&](size_t i, const Cell* stored) {
        if (found[i].same_values || difference(controls_, wanted[i], stored))
            return;
        const std::optional<size_t> column = difference(compared_, wanted[i], stored);
        found[i] = {true, !column,
                    !shape_.has(Role::RowHash) || !difference({shape_.position(Role::RowHash)}, wanted[i], stored),
                    column.value_or(0)};
    });

    for (size_t i = 0; i < wanted.size(); i++) {
        const auto expected = static_cast<Expected>(DatumGetChar(wanted[i][shape_.width()].value));
        if (found[i].row == (expected == Expected::Nothing))
            refuse(wanted[i], found[i].row ? "The row was deleted, and is still there."
                                           : "The table has no row with the start, end and flags that were written.");
        if (expected == Expected::Nothing || found[i].same_values)
            continue;
        if (!found[i].same_hash)
            refuse(wanted[i], "Column " + pg::quoted(shape_.columns[found[i].column].name) +
                                  " does not hold the value that it should.");
        tidied_ = found[i].column;
    }
}

std::optional<std::string> WriteCheck::check()
{
    const pg::Arena memory;
    const pg::Within within(memory);
    std::vector<const Cell*> wanted;
    for (bool more = true; more;) {
        const Cell* row = rows_.next();
        more = row != nullptr;
        if (more) {
            auto* copy = static_cast<Cell*>(pg::call([&] { return palloc(types_.size() * sizeof(Cell)); }));
            std::copy_n(row, types_.size(), copy);
            pg::keep_values(types_, copy);
            wanted.push_back(copy);
        }
        if (!wanted.empty() && (!more || memory.bytes() > batch_bytes)) {
            check_batch(wanted);
            wanted.clear();
            memory.reset();
        }
    }
    return tidied_ ? std::optional(shape_.columns[*tidied_].name) : std::nullopt;
}

} // namespace scd2::engine
