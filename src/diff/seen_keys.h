// The keys of the source rows that the leader has seen, where workers have left others out.
#pragma once

#include "value/key.h"

#include <unordered_set>

namespace scd2::diff {

class SeenKeys {
public:
    explicit SeenKeys(const value::Key& key) : key_(key) {}

    void add(const Cell* row)
    {
        if (is_full())
            return;
        quick_.resize(quick_bits);
        quick_[quick_hash(row)] = true;
        hashes_.insert(key_.hash(row));
    }

    bool empty() const { return hashes_.empty(); }

    // Past its share of memory it may hold any.
    bool may_hold(const Cell* row) const
    {
        return is_full() || (!empty() && quick_[quick_hash(row)] && hashes_.count(key_.hash(row)) > 0);
    }

private:
    static constexpr size_t bytes_per_key = 48;
    static constexpr size_t quick_bits = size_t{1} << 21;

    bool is_full() const { return hashes_.size() * bytes_per_key > get_hash_memory_limit() / 2; }

    size_t quick_hash(const Cell* row) const
    {
        uint32_t hash = 0;
        for (size_t part = 0; part < key_.size(); part++) {
            const Cell value = row[key_.positions()[part]];
            const Oid type = key_.columns()[part].type.oid;
            const bool is_own_hash = !value.isnull && (type == INT8OID || type == INT4OID);
            hash = hash_combine(hash, is_own_hash ? DatumGetUInt32(value.value) : key_.traits(part).hash(value));
        }
        return murmurhash32(hash) % quick_bits;
    }

    const value::Key& key_;
    std::vector<bool> quick_; // spares most keys the other hash
    std::unordered_set<int64_t> hashes_;
};

} // namespace scd2::diff
