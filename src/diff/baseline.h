// The versions that a source is compared with: the current ones, or for a run in the past those of its time.
#pragma once

#include "definition/stored_hash.h"
#include "diff/candidates.h"
#include "diff/join.h"
#include "diff/key_spool.h"
#include "diff/partition_scan.h"
#include "pg/progress.h"

namespace scd2::diff {

// SQL that is true of the versions in the baseline. With `by_index` it reads only what the partial index holds: an
// unknown member that slips through finds no partner, and the lookup of versions then leaves it out.
std::string baseline_rows_sql(const definition::Definition& definition, const definition::Layout& layout,
                              std::optional<timeline::Instant> as_of, bool by_index);

class Baseline : pg::Pinned {
public:
    // Without `hashing`, only the keys are read.
    Baseline(const definition::Definition& definition, const definition::Shape& shape, target::Scopes& scopes,
             std::optional<timeline::Instant> as_of, bool hashing);

    // Plans the scan.
    double expected_rows();

    // Hands the join each version's digest, seals it, and keeps the keys.
    void read(Join& join, pg::Progress& progress);

    // Adds the keys in the run's scopes that found no partner.
    void add_unmatched(const Join& join, Candidates& candidates);

    // Visits the keys that found one, each in a row of the shape's fields. With `for_scopes`, it may leave out any key
    // whose scope it has shown.
    void each_partnered(const Join& join, bool for_scopes, const std::function<void(const Cell*)>& visit);

    // Every current row was hashed as read, and has that hash stored.
    bool confirms_hashes() const { return confirms_hashes_; }

private:
    std::string sql(const definition::Definition& definition, std::optional<timeline::Instant> as_of);
    bool digest_of(const Datum* values, const bool* nulls, value::Digest& digest);
    void note_scope(const Datum* values, const bool* nulls);
    void take(const Datum* values, const bool* nulls, Join& join);

    const definition::Shape& shape_;
    target::Scopes& scopes_;
    bool hashing_;
    bool nulls_match_;
    bool trusts_hashes_ = false;
    bool confirms_hashes_ = false;
    std::optional<definition::StoredHash> stored_hash_;
    // The select list is the key, and then these, and then the other hashed columns.
    std::optional<size_t> hash_column_;
    std::optional<size_t> covers_column_;
    value::Digester digester_;
    std::optional<pg::Statement> statement_;
    std::unique_ptr<PartitionScan> partitions_; // in its place
    KeySpool keys_;
    std::vector<size_t> scope_parts_; // of the key, unless the run's scopes are known
    std::vector<Cell> last_scope_;
    pg::Arena scope_memory_;
    std::vector<bool> changes_scope_; // for each version, whether it may be in another than the one before
    uint64_t count_ = 0;
};

} // namespace scd2::diff
