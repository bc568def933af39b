// All that a backend works out once about a target: its table, options, shape, encoders and statement plans.
#pragma once

#include "definition/match.h"
#include "definition/shape.h"

namespace scd2::target {

// Two things keep it from going stale. The server's invalidations drop it when the catalog changes, and each use
// compares its revision with the stored one, under the caller's snapshot. It holds nothing that depends on the caller's
// role or settings, and no state that runs change.
class Compiled : pg::Pinned {
public:
    struct Found {
        definition::Definition definition;  // with the state as it is stored now
        std::shared_ptr<Compiled> compiled; // null for a table with no definition
    };
    // The caller holds a lock on the table. With `scope`, the state need be true only of that one.
    static Found find(Oid table, std::optional<int64_t> scope = std::nullopt);

    Compiled();
    ~Compiled();

    // Whether shape() is that of a definition, which may have been changed since find() gave it.
    bool describes(const definition::Definition& definition) const;
    const definition::Shape& shape();
    // As definition::match_columns(), for a definition that it describes.
    definition::Match match(const definition::Definition& definition, const definition::Source& source,
                            const definition::SourceExpressions& expressions);
    // For a holder that does not call find() at each use. store::save_definition() tells which changes it can rely on.
    bool is_valid() const { return valid_; }

private:
    // Of the last source, if that needed no change of the table: only a change depends on the caller's rights.
    struct LastMatch {
        std::string source;
        pg::Columns columns;
        std::set<size_t> described; // those that the options' expressions read
        bool adopted;
        definition::Match match;
    };

    static void on_relation_change(Datum, Oid relation);
    static void on_catalog_change(Datum, int cache, uint32 hash);
    static void make_room();
    void load(Oid table);

    MemoryContext context_;
    definition::Definition definition_;
    std::string revision_;
    std::optional<definition::Shape> shape_;
    std::optional<LastMatch> last_match_;
    uint64_t last_use_ = 0;
    bool valid_ = true;
    // Until it is loaded, it must be taken to depend on everything.
    bool has_own_types_ = true; // any that is not built in
    bool has_row_types_ = true; // any that can hold a row, whose fields are those of some relation
};

} // namespace scd2::target
