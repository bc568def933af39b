// Pairs the digests of stored versions with those of source rows, one to one, within the memory of a hash join.
#pragma once

#include "diff/key_hint.h"
#include "pg/sorted_rows.h"
#include "pg/spool.h"

namespace scd2::diff {

// First add_version() for each version, then seal(), then take() or offer() for each source row, then finish().
// Past work_mem * hash_mem_multiplier both sides go to temporary files, parted by digest, and finish() joins the parts.
class Join : pg::Pinned {
public:
    // `allocate`, if given, is asked for the table's memory, zeroed. It may give null. A call for no bytes frees it.
    explicit Join(std::function<void*(size_t)> allocate = nullptr, KeyHint hint = {});

    // Whoever makes its entries places them with this.
    const KeyHint& hint() const { return hint_; }

    static size_t memory_limit();

    // With a good estimate, the versions go straight into their table and need no other memory. Call it first.
    void expect(double versions);

    // Versions are numbered from 0.
    void add_version(const Entry& entry)
    {
        count_++;
        block_[waiting_++] = entry;
        if (waiting_ == block_.size())
            store_block();
    }

    void seal(uint64_t versions);
    bool spilled() const { return !table_; }
    size_t table_size() const { return table_->size(); }

    // Counts the pairs that others have made in that memory. Call it before any take() or offer().
    void accept_claims();

    // Whether the row has a partner. Only if the join has not spilled.
    bool take(const Entry& entry) { return claim(*table_, entry); }

    // The rows that find no partner come back from next_unmatched(), in order.
    void offer(const Entry* entries, size_t count);
    void finish();
    std::optional<uint64_t> next_unmatched();

    bool has_partner(uint64_t version) const { return partnered_[version]; }
    int64_t pairs() const { return pairs_; }

    // Two versions had one digest, and so one key.
    bool found_repeats() const { return repeats_; }

private:
    struct Part {
        pg::Spool versions{0};
        pg::Spool rows{0};
        size_t count = 0;
    };

    bool claim(DigestTable& table, const Entry& entry)
    {
        uint64_t version = 0;
        if (!table.claim(entry, version))
            return false;
        partnered_[version] = true;
        pairs_++;
        return true;
    }

    Part& part_of(const Entry& entry) { return *parts_[entry.digest[1] % parts_.size()]; }
    void make_table(size_t count);
    void store_block();
    void insert(DigestTable& table, const Entry* entries, size_t count);
    void fill(DigestTable& table, pg::Spool& versions);
    void probe(DigestTable& table, const Entry* entries, size_t count);

    std::function<void*(size_t)> allocate_;
    KeyHint hint_;
    std::optional<pg::Spool> versions_;
    std::array<Entry, 256> block_{};
    size_t waiting_ = 0; // in it
    size_t count_ = 0;
    std::optional<DigestTable> table_;
    std::vector<std::unique_ptr<Part>> parts_;
    std::vector<bool> partnered_;
    pg::SortedRows unmatched_;
    int64_t pairs_ = 0;
    bool repeats_ = false;
};

} // namespace scd2::diff
