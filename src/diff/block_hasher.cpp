#include "diff/block_hasher.h"

#include "pg/scans.h"

namespace scd2::diff {

BlockHasher::BlockHasher(Relation relation, const Hashing& hashing, ParallelTableScanDesc shared)
    : hashing_(hashing), relation_(relation), shared_(shared), width_(static_cast<int>(hashing.time_position) + 1)
{
    if (hashing.selection != nullptr)
        pg::call([&] { selector_.emplace(hashing.selection, relation); });
    const std::vector<HashedColumn>& columns = hashing.columns;
    if (std::any_of(columns.begin(), columns.end(), [](const HashedColumn& column) { return column.cast; }))
        cast_values_.resize(columns.size());

    TupleDesc description = selector_ ? selector_->description() : relation->rd_att;
    for (size_t i = 0; i < columns.size(); i++) {
        const auto& [position, cast] = columns[i];
        digester_.add(cast ? cast->type() : pg::Type::of(*TupleDescAttr(description, position)),
                      cast_values_.empty() ? position : i);
        width_ = std::max(width_, static_cast<int>(position) + 1);
    }
    slot_ = pg::call([&] { return table_slot_create(relation, nullptr); });
}

BlockHasher::~BlockHasher()
{
    pg::release([&] {
        ExecDropSingleTupleTableSlot(slot_);
        if (scan_ != nullptr)
            table_endscan(scan_);
    });
}

// Null if the selection leaves the row out. This and the next two raise.
inline TupleTableSlot* BlockHasher::selected_row() const
{
    if (selector_ && !selector_->passes(slot_))
        return nullptr;
    TupleTableSlot* row = selector_ ? selector_->columns_of(slot_) : slot_;
    slot_getsomeattrs(row, width_);
    return row;
}

// False if a cast declines.
bool BlockHasher::cast_values(const TupleTableSlot* row)
{
    bool all = true;
    Cell* value = cast_values_.data();
    for (const auto& [position, cast] : hashing_.columns) {
        *value = {row->tts_values[position], row->tts_isnull[position]};
        if (cast && !value->isnull) {
            const std::optional<Datum> read = cast->read(value->value);
            *value = read ? cell(*read) : null_cell;
            all &= read.has_value();
        }
        value++;
    }
    return all;
}

inline Entry BlockHasher::entry_of(TupleTableSlot* row)
{
    const size_t time = hashing_.time_position;
    bool sound =
        !hashing_.time_check.is_needed() || hashing_.time_check.passes({row->tts_values[time], row->tts_isnull[time]});
    value::Digest digest;
    if (cast_values_.empty()) {
        digester_.digest(row->tts_values, row->tts_isnull, digest);
    } else {
        sound &= cast_values(row);
        digester_.digest(cast_values_.data(), digest);
    }
    if (!sound)
        digest[0] = ~digest[0];
    const uint64_t block = ItemPointerGetBlockNumber(&slot_->tts_tid);
    return Entry::of(digest, block << 16 | ItemPointerGetOffsetNumber(&slot_->tts_tid));
}

size_t BlockHasher::next()
{
    if (scan_ == nullptr)
        scan_ = pg::call(
            [&] { return shared_ != nullptr ? pg::begin_scan(relation_, shared_) : pg::begin_scan(relation_); });
    const pg::Within within(memory_);
    return pg::call([&] {
        size_t count = 0;
        while (count < entries_.size() && !ended_) {
            CHECK_FOR_INTERRUPTS();
            ended_ = !table_scan_getnextslot(scan_, ForwardScanDirection, slot_);
            if (ended_)
                break;
            prefetch_rows_after(slot_);
            if (TupleTableSlot* row = selected_row())
                entries_[count++] = entry_of(row);
            memory_.reset();
        }
        return count;
    });
}

bool BlockHasher::casts_most_rows()
{
    constexpr BlockNumber most_pages = 128;
    // A row that is declined is looked up by its key, which costs several times what a cast in a plan does.
    constexpr int rows_per_declined = 8;
    const pg::Within within(memory_);
    return pg::call([&] {
        const uint64_t pages = RelationGetNumberOfBlocks(relation_);
        int rows = 0;
        int declined = 0;
        for (uint64_t page = 0; page < pages; page += 1 + pages / most_pages) {
            ItemPointerData place;
            ItemPointerSet(&place, static_cast<BlockNumber>(page), FirstOffsetNumber);
            const TupleTableSlot* row =
                table_tuple_fetch_row_version(relation_, &place, GetActiveSnapshot(), slot_) ? selected_row() : nullptr;
            rows += row != nullptr ? 1 : 0;
            declined += row != nullptr && !cast_values(row) ? 1 : 0;
            memory_.reset();
        }
        return declined * rows_per_declined <= rows;
    });
}

} // namespace scd2::diff
