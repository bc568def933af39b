// Finds a target, checks the caller's rights on it, locks it and loads its definition.
#pragma once

#include "target/compiled.h"
#include "target/hold.h"

namespace scd2::target {

enum class Access : uint8_t {
    Read,  // takes no lock that a run would wait for
    Write, // may read, insert and update
    Own,
};

// Holds a target for one call, under a snapshot that shows all that earlier holders did.
class Target : pg::Pinned {
public:
    // The table and its definition must exist.
    Target(const std::string& name, Access access, Hold hold = {});

    // Neither need exist. The name of a missing table is held instead.
    struct MayCreate {};
    Target(const std::string& name, Access access, MayCreate, Hold hold = {});

    ~Target();

    bool is_defined() const { return !stored_.options.empty(); }
    // That of `definition` as it is now, and valid for as long as this object. It is compiled anew only after a change.
    const definition::Shape& shape() const;
    definition::Match match(const definition::Source& source, const definition::SourceExpressions& expressions) const;
    const definition::Definition& stored() const { return stored_; }

    Hold hold() const { return hold_; }
    TimestampTz asked_at() const { return asked_at_; }
    TimestampTz locked_at() const { return locked_at_; }

    // Stores `definition`. Beside other runs, that may differ from stored() only in what runs note of their scope.
    void save();

    definition::Definition definition;

private:
    definition::Definition stored_;
    std::shared_ptr<Compiled> compiled_;
    mutable std::vector<std::unique_ptr<definition::Shape>> changed_shapes_;
    mutable bool is_measured_ = false;
    std::optional<pg::FreshSnapshot> snapshot_;
    Oid held_ = InvalidOid;
    Hold hold_;
    TimestampTz asked_at_ = GetCurrentTimestamp();
    TimestampTz locked_at_ = 0;
};

// Whether a call under way in this session holds the table for writing.
bool is_held(Oid table);

void check_enabled(const definition::Definition& definition);

bool may_write(Oid table);

// Refuses a name that is no table, or a table with no definition.
void check_defined(const std::string& name, Oid table, bool defined);

// Refuses a caller who lacks the access.
void check_access(Oid table, Access access);

} // namespace scd2::target
