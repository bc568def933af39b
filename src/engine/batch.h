// Takes inputs a thousand keys at a time, fetches what is stored of them, and puts each in the timeline's terms.
#pragma once

#include "engine/landmarks.h"
#include "engine/lookup.h"

namespace scd2::engine {

class Batch : pg::Pinned {
public:
    struct Entry {
        RowId key_row{};
        size_t first_input = 0; // of its rows, in inputs_
        size_t input_count = 0;
        bool unmatched = false;
        int64_t scope = 0;
        timeline::Instant earliest = timeline::forever;
        int64_t ordinal = PG_INT64_MAX;
        std::vector<RowId> stored; // each version, followed by its place
        std::vector<timeline::Mark> marks;
        std::optional<timeline::Instant> true_start;
        int64_t delivered_by = 0;
        bool needs_all_versions = false;
    };

    // Without `has_versions`, none are looked up.
    Batch(const definition::Definition& definition, const definition::Shape& shape, const timeline::Policy& policy,
          Inputs& inputs, bool has_versions);

    // Drops the last batch and reads the next. Returns false if there is none, and can then take new inputs.
    bool next();

    const std::vector<Entry>& entries() const { return entries_; }
    const RowStore& rows() const { return rows_; }

    // The row behind one of the key's inputs, or null if the policy made that up.
    const Cell* row_of(const Entry& entry, size_t input) const
    {
        return input < entry.input_count ? rows_[inputs_[entry.first_input + input]] : nullptr;
    }

    // It can add to rows().
    timeline::Policy::Verdict describe(const Entry& entry, timeline::Key& key);

private:
    bool is_remote() const { return lookup_ && !definition_.target.is_local(); }
    bool has_marks() const { return definition_.state.of_scopes().remembers; }
    size_t most_keys() const;
    void read_inputs();
    void end_entry();
    void fetch_versions();
    void fetch_wanted(Extent extent);
    void fetch_marks();
    void fetch_marks(const std::vector<Entry*>& wanted, bool from_last);
    bool is_retracted(int64_t run);
    bool is_in_sequence(const Entry& entry);
    const timeline::Landmarks* landmarks_of(int64_t scope);
    void prefetch_after(const Entry& entry) const;
    void describe_inputs(const Entry& entry, timeline::Key& key) const;
    void take_tidied_values(const Entry& entry, timeline::Key& key) const;

    const definition::Definition& definition_;
    const definition::Shape& shape_;
    const timeline::Policy& policy_;
    Inputs& source_;
    const InputShape& input_shape_;
    std::optional<Lookup> lookup_;
    std::vector<size_t> unsourced_;
    RowStore rows_;
    MarkCodec codec_;
    std::map<int64_t, timeline::Landmarks> landmarks_; // by scope
    std::map<int64_t, bool> retracted_;                // by run
    std::vector<RowId> inputs_;
    std::vector<Entry> entries_;
    std::vector<Entry*> wanted_; // those whose versions are being fetched, and a probe for each
    std::vector<const Cell*> probes_;
    const Cell* waiting_ = nullptr;
    bool started_ = false;
};

} // namespace scd2::engine
