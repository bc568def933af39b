#include "target/target.h"

#include "store/definitions.h"
#include "store/scope_state.h"

namespace scd2::target {

namespace {

// The targets that calls under way in this session hold. A lock does not keep out its own holder.
std::set<Oid> held_targets;

// Runs before the lock is taken, so that a caller without rights cannot block a table. Raises.
void check_before_lock(const RangeVar* /*name*/, Oid table, Oid /*earlier*/, void* access)
{
    if (OidIsValid(table))
        pg::entry([&] { check_access(table, *static_cast<Access*>(access)); });
}

Oid checked_table(const RangeVar* name, Access access)
{
    return pg::call([&] {
        AcceptInvalidationMessages();
        return RangeVarGetRelidExtended(name, NoLock, RVR_MISSING_OK, check_before_lock, &access);
    });
}

// The name can pass to another table during the wait.
Oid lock_table(const RangeVar* name, Access access, Hold hold)
{
    for (Oid table = checked_table(name, access); OidIsValid(table);) {
        pg::TentativeLocks locks;
        // A writer that holds nothing only asks what it must hold.
        take_hold(table, hold, access == Access::Read || hold.level != Hold::Nothing);
        if (const Oid locked = std::exchange(table, checked_table(name, access)); locked == table) {
            locks.keep();
            return table;
        }
    }
    return InvalidOid;
}

// Orders the calls that would create one table.
void lock_name(const pg::Table& planned)
{
    const std::string name = planned.sql();
    const uint32 hash = hash_bytes(reinterpret_cast<const unsigned char*>(name.data()), static_cast<int>(name.size()));
    pg::lock_advisory(pg::advisory_tag(pg::Advisory::Name, planned.is_temporary() ? MyProcPid : 0, hash), ExclusiveLock,
                      true);
}

} // namespace

bool is_held(Oid table)
{
    return held_targets.count(table) > 0;
}

void check_enabled(const definition::Definition& definition)
{
    if (!definition.state.of_target().enabled)
        pg::refuse(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, "history is disabled for " + definition.target.label(), "",
                   "Turn it on with scd2.enable.");
}

bool may_write(Oid table)
{
    return pg::has_right(table, ACL_SELECT) && pg::has_right(table, ACL_INSERT) && pg::has_right(table, ACL_UPDATE);
}

void check_defined(const std::string& name, Oid table, bool defined)
{
    if (!OidIsValid(table))
        pg::refuse(ERRCODE_UNDEFINED_TABLE, "table " + pg::quoted(name) + " does not exist", "",
                   "scd2.tables lists the history tables.");
    if (!defined)
        pg::refuse(ERRCODE_UNDEFINED_OBJECT, "table " + pg::table_label(table) + " has no scd2 definition", "",
                   "Call scd2.define first.");
}

void check_access(Oid table, Access access)
{
    const char kind = pg::kind_of(table);
    if (kind == '\0')
        return;
    if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
        pg::refuse(ERRCODE_WRONG_OBJECT_TYPE, "target " + pg::table_label(table) + " is not a table", "",
                   "The history table comes first, and the source second.");
    if (access == Access::Own && !pg::owns(table))
        pg::refuse(ERRCODE_INSUFFICIENT_PRIVILEGE, "must be owner of table " + pg::table_label(table), "",
                   "Have its owner make this call.");
    const bool writes = access == Access::Write;
    if (writes ? !may_write(table) : access == Access::Read && !pg::has_right(table, ACL_SELECT))
        pg::refuse(ERRCODE_INSUFFICIENT_PRIVILEGE, "permission denied for table " + pg::table_label(table), "",
                   writes ? "This call needs SELECT, INSERT and UPDATE on it." : "This call needs SELECT on it.");
}

Target::Target(const std::string& name, Access access, MayCreate /*unused*/, Hold hold)
    : hold_(access == Access::Read ? Hold{Hold::Nothing} : hold)
{
    if (access != Access::Read)
        pg::call([] { PreventCommandIfReadOnly("scd2"); });
    pg::cluster().check_server();

    const bool writes = hold_.level != Hold::Nothing;
    RangeVar* parsed = pg::table_name(name, "target");
    Oid table = lock_table(parsed, access, hold_);
    if (!OidIsValid(table) && writes) {
        lock_name(pg::planned_table(parsed));
        table = lock_table(parsed, access, hold_);
    }
    // A caller who only looks before a write needs no scope's state.
    const bool of_one_scope = access != Access::Read && hold_.level <= Hold::Scope;
    const auto scope = of_one_scope ? std::optional(hold_.scope) : std::nullopt;
    if (OidIsValid(table) && writes) {
        if (is_held(table))
            pg::refuse(ERRCODE_OBJECT_IN_USE, "table " + pg::table_label(table) + " is being loaded by this session",
                       "", "A trigger or a source must not call scd2 on the table that is being loaded.");
        pg::cluster().placement_of(table)->lock(table);
        store::claim(table, scope);
    }
    locked_at_ = GetCurrentTimestamp();

    snapshot_.emplace();
    Compiled::Found found = OidIsValid(table) ? Compiled::find(table, scope)
                                              : Compiled::Found{{pg::planned_table(parsed), {}, {}}, nullptr};
    stored_ = std::move(found.definition);
    compiled_ = std::move(found.compiled);
    definition = stored_;
    if (writes && OidIsValid(table)) {
        held_targets.insert(table);
        held_ = table;
    }
}

Target::Target(const std::string& name, Access access, Hold hold) : Target(name, access, MayCreate{}, hold)
{
    check_defined(name, definition.target.oid, is_defined());
}

Target::~Target()
{
    held_targets.erase(held_);
}

const definition::Shape& Target::shape() const
{
    if (!compiled_ || !compiled_->describes(definition))
        return *changed_shapes_.emplace_back(std::make_unique<definition::Shape>(definition));
    const definition::Shape& shape = compiled_->shape();
    if (pg::Plans* plans = shape.plans(); plans != nullptr && !std::exchange(is_measured_, true))
        plans->note_size(definition.target.blocks());
    return shape;
}

definition::Match Target::match(const definition::Source& source,
                                const definition::SourceExpressions& expressions) const
{
    return compiled_ && compiled_->describes(definition) ? compiled_->match(definition, source, expressions)
                                                         : definition::match_columns(definition, source, expressions);
}

void Target::save()
{
    if (hold_.is_shared())
        store::save_scope(definition, stored_, hold_.scope);
    else
        store::save_definition(definition, stored_);
    stored_ = definition;
}

} // namespace scd2::target
