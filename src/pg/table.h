// Tables as the catalog describes them, and the caller's rights on them.
#pragma once

#include "pg/placement.h"
#include "pg/type.h"

namespace scd2::pg {

struct Column {
    std::string name;
    Type type;
    AttrNumber number = 0; // 0 for a column that is only planned
    bool not_null = false;
    bool has_default = false; // or an identity
    bool identity = false;
    bool generated = false;
    bool widened = false; // the type is only planned
    // For a column that the table does not have: SQL for its value, from a prefix as for value_sql().
    std::function<std::string(const std::string&)> computed = nullptr;

    bool operator==(const Column& other) const
    {
        return name == other.name && number == other.number && type.same_as(other.type) && widened == other.widened;
    }
    bool exists() const { return number != 0; }
    std::string sql() const { return identifier(name); }

    // SQL for its value as planned. `prefix` is a table's alias and a dot, or empty.
    std::string value_sql(const std::string& prefix) const;
};

using Columns = std::vector<Column>;

Strings names_of(const Columns& columns);
Types types_of(const Columns& columns);
const Column* find_column(const Columns& columns, const std::string& name);

// The quoted names, each after `prefix`.
std::string column_list(const Columns& columns, const std::string& prefix = "");

struct Index {
    Oid oid = InvalidOid;
    Strings keys; // "" for an expression
    Strings included;
    bool primary = false;
    bool unique = false;
    bool partial = false;
};

struct Table {
    Oid oid = InvalidOid; // invalid for a table that is only planned
    std::string schema;
    std::string name;
    char kind = RELKIND_RELATION;
    bool has_children = false;
    bool mostly_vacuumed = false; // an index-only scan would seldom visit it
    std::shared_ptr<const Placement> placement = Cluster().placement_of(InvalidOid);
    Columns columns;

    // Takes an AccessShareLock.
    static Table read(Oid oid);

    bool exists() const { return OidIsValid(oid); }
    bool is_local() const { return placement->is_local(); }
    // Its rows, and no others, are in its own file.
    bool is_single_heap() const { return exists() && kind == RELKIND_RELATION && !has_children && is_local(); }
    // Of its own file, and those of its partitions or children.
    BlockNumber blocks() const;
    bool is_temporary() const { return schema == "pg_temp"; }
    std::string sql() const { return identifier(schema) + "." + identifier(name); }

    // In quotes for a message, with the schema unless the search path finds it.
    std::string label() const;

    const Column* find(const std::string& column) const { return find_column(columns, column); }

    // The valid B-tree indexes.
    std::vector<Index> indexes() const;
    Strings primary_key() const;
};

// A name as SQL writes it, with or without a schema. Null if the text is no such name.
RangeVar* parse_table_name(const std::string& text);

// The same, with an error for other text. `what` names the argument.
RangeVar* table_name(const std::string& text, const std::string& what);

// InvalidOid if there is none. Takes no lock.
Oid find_table(const RangeVar* name);

// A table that could be created under the name.
Table planned_table(RangeVar* name);

// For SQL. Takes no lock, and gives "" for a table that is gone.
std::string qualified_name(Oid table);

// The table, and then all below it, which get the lock. Empty if the table is gone.
std::vector<Oid> family_of(Oid table, LOCKMODE mode = NoLock);
// Locks the table too, and first.
void lock_family(Oid table, LOCKMODE mode);

// The tables and views that some rewritten queries name.
std::vector<Oid> tables_of(List* queries);

std::string table_label(Oid table);
bool has_right(Oid table, AclMode right);
bool owns(Oid table);
Oid table_owner(Oid table);
// Its relkind, or '\0' if it does not exist.
char kind_of(Oid table);

// Whether row security may hide some of the table's rows from the caller.
bool hides_rows(Oid table);

} // namespace scd2::pg
