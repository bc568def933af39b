// Fetches the stored versions of many keys at once.
#pragma once

#include "engine/index_search.h"

namespace scd2::engine {

class Lookup {
public:
    // With `by_start`, a probe also gives the start of the version that it wants.
    Lookup(const definition::Definition& definition, const definition::Shape& shape, bool by_start = false);

    // Probes are rows of the shape. The versions of each come oldest first. Extent::Last may give them all. Their
    // values are put in the current memory context. A visit may move the probes' cells.
    void fetch(const std::vector<const Cell*>& probes, Extent extent, const VisitVersion& visit);

    bool fetches_all_anyway() const { return !indexed_; }
    bool needs_statements() const { return !search_; }

private:
    std::string sql(const std::vector<bool>& nulls, Extent extent) const;
    void select(const std::vector<size_t>& chosen, Extent extent, const VisitVersion& visit) const;

    const definition::Definition& definition_;
    const definition::Shape& shape_;
    std::vector<size_t> matched_;
    bool indexed_;
    std::unique_ptr<IndexSearch> search_;
    std::vector<Cell> copied_; // of each probe, the cells up to the last that is matched
    std::vector<const Cell*> probes_;
};

} // namespace scd2::engine
