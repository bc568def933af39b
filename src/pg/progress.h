// What scd2.progress shows of a run.
//
// The server has no progress slots for extensions, so a run borrows those of COPY that COPY leaves unused, and marks
// them. sql/install/30-views.sql reads them.
#pragma once

#include "pg/scope.h"

namespace scd2::pg {

enum class Phase : uint8_t { ReadingTarget = 1, ReadingSource, Comparing, Writing, Indexing };

class Progress : Pinned {
public:
    // Work that is over before anyone could look need not be `shown`.
    explicit Progress(Oid target, bool shown = true) : target_(target), is_shown_(shown) {}
    ~Progress()
    {
        if (is_shown_)
            pgstat_progress_end_command();
    }

    void begin(Phase phase, double rows_expected = 0)
    {
        if (!is_shown_)
            return;
        // DDL in between, such as CREATE INDEX, takes the slots over.
        pgstat_progress_start_command(PROGRESS_COMMAND_COPY, target_);
        pgstat_progress_update_param(phase_slot, static_cast<int64>(phase));
        pgstat_progress_update_param(expected_slot, static_cast<int64>(rows_expected));
        pgstat_progress_update_param(marker_slot, marker);
        done_ = shown_ = 0;
    }

    void advance(int64_t rows = 1)
    {
        done_ += rows;
        if (is_shown_ && (done_ < step || done_ - shown_ >= step))
            pgstat_progress_update_param(done_slot, shown_ = done_);
    }

private:
    static constexpr int marker_slot = 15;
    static constexpr int phase_slot = 16;
    static constexpr int done_slot = 17;
    static constexpr int expected_slot = 18;
    static constexpr int64 marker = 0x73636432;
    static constexpr int64_t step = 1024;

    Oid target_;
    bool is_shown_;
    int64_t done_ = 0;
    int64_t shown_ = 0;
};

} // namespace scd2::pg
