// Lets another process write the WAL of a large transaction while that goes on.
#pragma once

#include "pg/server.h"

namespace scd2::pg {

// Call it between writes. The WAL writer is woken only by commits, so without this a transaction fills the WAL buffers,
// and then stops to write and sync them itself. The call is the one that an asynchronous commit makes.
inline void hand_over_wal()
{
    constexpr XLogRecPtr step = 1 << 18;
    static XLogRecPtr looked_at = 0;
    if (XactLastRecEnd < looked_at + step)
        return;
    looked_at = XactLastRecEnd;
    if (XactLastRecEnd >= GetXLogWriteRecPtr() + static_cast<XLogRecPtr>(XLOGbuffers) * XLOG_BLCKSZ / 2)
        XLogSetAsyncXactLSN(XactLastRecEnd);
}

} // namespace scd2::pg
