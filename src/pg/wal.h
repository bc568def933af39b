// Lets another process write the WAL of a large transaction while that goes on.
#pragma once

#include "pg/server.h"

namespace scd2::pg {

// Call it between writes. The WAL writer is woken only by commits, so without this a transaction fills the WAL buffers,
// and then stops to write and sync them itself. The call is the one that an asynchronous commit makes.
inline void hand_over_wal()
{
    constexpr XLogRecPtr step = 1 << 20;
    static XLogRecPtr handed_over = 0;
    if (XactLastRecEnd >= handed_over + step)
        XLogSetAsyncXactLSN(handed_over = XactLastRecEnd);
}

} // namespace scd2::pg
