// Scans without a statement. The server's calls that begin one differ between its versions, and those here raise.
#pragma once

#include "pg/server.h"

namespace scd2::pg {

// Whether it is a heap whose pages this backend can read.
bool is_readable_heap(Relation table);

// Only a statement computes their values.
bool has_virtual_columns(Relation table);

// Under the active snapshot, from the first page. A synchronized scan would start wherever the last one stopped.
TableScanDesc begin_scan(Relation table);

// One process's share of a scan.
TableScanDesc begin_scan(Relation table, ParallelTableScanDesc shared);

IndexScanDesc begin_index_scan(Relation table, Relation index, Snapshot snapshot, int keys);

} // namespace scd2::pg
