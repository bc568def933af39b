#include "capture/fitness.h"

#include "capture/source_table.h"
#include "definition/ddl.h"
#include "definition/shape.h"
#include "value/names.h"
#include "value/width.h"

namespace scd2::capture {

using definition::Definition;

namespace {

// Words the faults of one pair of tables.
class Inspector {
public:
    Inspector(const Definition& definition, const store::Capture& capture)
        : definition_(definition), capture_(capture), target_(definition.target),
          source_(pg::Table::read(capture.source)), owner_(pg::table_owner(target_.oid))
    {
    }

    Fault of_source() const
    {
        for (const Oid table : pg::family_of(source_.oid))
            if (Fault fault = of_member(table))
                return fault;
        if (!source_.is_local() || !target_.is_local())
            return unsupported("The rows of one of them lie on other servers.", "Load it with runs, without capture.");
        const pg::Strings key = capture_.source_key();
        if (!key_index(source_, key))
            return unready("It needs a unique index on just (" + pg::join(key) + "), with no condition.",
                           "Give it one, or keep the one that it has. To replace that, create the new one first.");
        for (const std::string& name : key)
            if (!source_.find(name)->not_null)
                return unready("Its key column " + pg::quoted(name) + " must be NOT NULL.",
                               "Make the column NOT NULL, or leave it so.");
        const pg::OpenRelation relation(source_.oid, NoLock);
        for (const store::CapturedColumn& column : capture_.columns)
            if (TupleDescAttr(relation->rd_att, source_.find(column.source_name)->number - 1)->attgenerated == 'v')
                return unsupported("Column " + pg::quoted(column.source_name) + " is virtual, so no row holds it.",
                                   "Make the column STORED, or give its name in ignore.");
        return of_rights();
    }

    Fault of_target() const
    {
        const definition::Shape shape(definition_);
        if (Fault fault = of_columns(target_, shape.columns))
            return fault;
        if (const Oid main = definition_.state.of_target().main; OidIsValid(main))
            if (Fault fault = of_columns(pg::Table::read(main), definition::main_columns(shape)))
                return fault;
        // Only a day's version, or a placeholder, can be closed at its start.
        if (shape.has(definition::Role::Period) && !shape.has(definition::Role::EmptyAt) &&
            (shape.layout.window().type().oid == DATEOID || shape.has(definition::Role::IsInferred)))
            return unready("A delete can leave an empty period, whose time the history has no column for.",
                           R"(Give it one with columns => '{"empty_at": "empty_at"}'.)");
        if (definition_.options->capture != definition::Timing::Commit)
            return std::nullopt;
        for (const Oid table : {target_.oid, definition_.state.of_target().main})
            for (const Oid member : pg::family_of(table))
                if (const std::optional<std::string> name = deferrable_trigger(member))
                    return unsupported("Table " + pg::table_label(member) + " has the deferrable constraint " +
                                           pg::quoted(*name) + ", which cannot be checked so late in a commit.",
                                       "Make the constraint NOT DEFERRABLE, or use capture => 'queue'.");
        return std::nullopt;
    }

private:
    Fault fault(int code, const std::string& detail, const std::string& hint) const
    {
        return pg::Refusal(code, "cannot capture " + source_.label() + " into " + target_.label(), detail, hint);
    }
    Fault unready(const std::string& detail, const std::string& hint) const
    {
        return fault(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, detail, hint);
    }
    Fault unsupported(const std::string& detail, const std::string& hint) const
    {
        return fault(ERRCODE_FEATURE_NOT_SUPPORTED, detail, hint);
    }

    Fault of_member(Oid table) const
    {
        const std::string label = pg::table_label(table);
        if (table == target_.oid || is_within(table, target_.oid))
            return unsupported("The one is a partition of the other.", "Give the history a table of its own.");
        if (!is_within(table, source_.oid))
            return unsupported("Table " + label + " inherits from it, and its keys need not be unique.",
                               "Use partitions, or capture each table into a history of its own.");
        for (const Oid stored : {table, target_.oid})
            if (pg::call([&] { return get_rel_persistence(stored); }) != RELPERSISTENCE_PERMANENT)
                return unsupported("Table " + pg::table_label(stored) +
                                       " is unlogged or temporary, so its rows can go without a trigger.",
                                   "Use a logged table.");
        if (table == source_.oid && OidIsValid(pg::OpenRelation(table, NoLock)->rd_rel->reloftype))
            return unsupported("It takes its columns from a type.", "Run ALTER TABLE " + source_.sql() + " NOT OF.");
        return std::nullopt;
    }

    Fault of_rights() const
    {
        const std::string owner = pg::quoted(pg::call([&] { return GetUserNameFromId(owner_, false); }));
        if (pg::call([&] { return pg_class_aclcheck(source_.oid, owner_, ACL_SELECT); }) != ACLCHECK_OK)
            return fault(ERRCODE_INSUFFICIENT_PRIVILEGE, "Role " + owner + " owns the history, and may not read it.",
                         "Grant that role SELECT and TRIGGER on it.");
        for (const Oid table : {source_.oid, target_.oid, definition_.state.of_target().main})
            if (OidIsValid(table) && pg::call([&] { return check_enable_rls(table, owner_, true); }) == RLS_ENABLED)
                return fault(ERRCODE_INSUFFICIENT_PRIVILEGE,
                             "Row security on " + pg::table_label(table) + " hides rows from role " + owner +
                                 ", which owns the history.",
                             "Give the history an owner that the policies do not apply to.");
        return std::nullopt;
    }

    // `written` are the columns of the history or its main table that scd2 fills.
    Fault of_columns(const pg::Table& table, const pg::Columns& written) const
    {
        for (const pg::Column& column : written)
            if (!column.computed && table.find(column.name) == nullptr)
                return unready("Table " + table.label() + " needs column " + pg::quoted(column.name) + ".",
                               "Keep it, or first take the main table out of the definition with main => ''.");
        for (const store::CapturedColumn& captured : capture_.columns)
            if (const pg::Column* column = table.find(captured.name))
                if (Fault fault = of_column(*source_.find(captured.source_name), table, *column))
                    return fault;
        for (const pg::Column& column : table.columns)
            if (column.not_null && !column.has_default && pg::find_column(written, column.name) == nullptr)
                return unready("Column " + pg::quoted(column.name) + " of " + table.label() +
                                   " is NOT NULL, and nothing fills it.",
                               "Drop NOT NULL from it first, or give it a default.");
        return std::nullopt;
    }

    Fault of_column(const pg::Column& from, const pg::Table& table, const pg::Column& to) const
    {
        const std::string name = "Column " + pg::quoted(from.name);
        const std::string pausing =
            " While capture is on, do that between scd2.disable and scd2.enable, in one transaction.";
        const bool other_domain = value::plain_type(to.type).oid != to.type.oid && to.type.oid != from.type.oid;
        if (!value::holds(to.type, from.type) || other_domain)
            return fault(ERRCODE_DATATYPE_MISMATCH,
                         name + " is of type " + from.type.name() + ", and in " + table.label() + " of type " +
                             to.type.name() + ", which does not take every such value.",
                         "Give both columns the same type." + pausing);
        if (to.not_null && !from.not_null)
            return unready(name + " can be NULL, and in " + table.label() + " it cannot.",
                           "Run ALTER TABLE " + table.sql() + " ALTER COLUMN " + to.sql() + " DROP NOT NULL first.");
        const auto is_loose = [](Oid collation) {
            return OidIsValid(collation) && !pg::call([&] { return get_collation_isdeterministic(collation); });
        };
        if (pg::contains(definition_.key(), to.name) && from.type.collation != to.type.collation &&
            (is_loose(from.type.collation) || is_loose(to.type.collation)))
            return fault(ERRCODE_COLLATION_MISMATCH, name + " and its history disagree on which keys are equal.",
                         "Give both the same collation." + pausing);
        return std::nullopt;
    }

    // Closing a version changes nothing that facts refer to, so their foreign keys have nothing to check.
    static std::optional<std::string> deferrable_trigger(Oid table)
    {
        const pg::OpenRelation relation(table, AccessShareLock);
        const TriggerDesc* all = relation->trigdesc;
        for (int i = 0; all != nullptr && i < all->numtriggers; i++)
            if (const Trigger& trigger = all->triggers[i];
                trigger.tgdeferrable && RI_FKey_trigger_type(trigger.tgfoid) != RI_TRIGGER_PK)
                return pg::call([&] { return get_constraint_name(trigger.tgconstraint); });
        return std::nullopt;
    }

    const Definition& definition_;
    const store::Capture& capture_;
    const pg::Table& target_;
    pg::Table source_;
    Oid owner_;
};

} // namespace

Fault fault_of_options(const Definition& definition)
{
    const definition::OptionText& options = definition.options;
    const auto excluded = [](const std::string& what, const std::string& option) {
        return pg::Refusal(ERRCODE_INVALID_PARAMETER_VALUE, what + " has no meaning with capture",
                           "Capture takes each row of a table whole, at the time of its commit.",
                           "Reset it with " + option + " => '', or leave capture out.");
    };
    if (!options->scope_by.empty())
        return pg::Refusal(ERRCODE_INVALID_PARAMETER_VALUE, "scope_by has no meaning with capture",
                           "Capture follows the whole table.",
                           "To keep the same key, give scope_by => '' together with key => " +
                               pg::literal(value::format_column_list(definition.key())) + ".");
    for (const std::string& option : definition::options_with(definition::OptionInfo::NotCaptured))
        if (options.has(option))
            return excluded(option, option);
    if (options->max_rejected > 0)
        return excluded("max_rejected", "max_rejected");
    if (options->source_kind.value_or(timeline::SourceKind::Snapshot) != timeline::SourceKind::Snapshot)
        return excluded("source_kind => '" + options.get("source_kind") + "'", "source_kind");
    if (options->on_missing == timeline::OnMissing::Keep)
        return excluded("on_missing => 'keep'", "on_missing");
    return std::nullopt;
}

Fault fault_of_source(const Definition& definition, const store::Capture& capture)
{
    const pg::Table source = pg::Table::read(capture.source);
    for (const store::CapturedColumn& column : capture.columns)
        if (source.find(column.source_name) == nullptr)
            return pg::Refusal(ERRCODE_UNDEFINED_COLUMN,
                               "cannot capture " + source.label() + " into " + definition.target.label(),
                               "It has lost column " + pg::quoted(column.source_name) + ".",
                               "Call scd2.apply, which compares in full.");
    return Inspector(definition, capture).of_source();
}

Fault fault_of(const Definition& definition, const store::Capture& capture)
{
    if (Fault fault = fault_of_options(definition))
        return fault;
    if (Fault fault = fault_of_source(definition, capture))
        return fault;
    return Inspector(definition, capture).of_target();
}

void refuse_if(const Fault& fault)
{
    if (fault)
        throw pg::Refusal(*fault);
}

void need_rights_to_capture(Oid source)
{
    if (!pg::has_right(source, ACL_SELECT) || !pg::has_right(source, ACL_TRIGGER))
        pg::refuse(ERRCODE_INSUFFICIENT_PRIVILEGE, "permission denied for table " + pg::table_label(source), "",
                   "Starting or changing capture needs SELECT and TRIGGER on it.");
}

} // namespace scd2::capture
