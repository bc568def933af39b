// What a writer knows of one table or partition that it writes, for one capture.
#pragma once

#include "definition/options.h"
#include "pg/index_probe.h"
#include "store/captures.h"
#include "value/key.h"

namespace scd2::capture {

// It is kept for the backend until an invalidation of its table, and is made without any lock on the target.
class Tap : pg::Pinned {
    pg::LastingMemory memory_; // first, so that it goes last

public:
    // Null unless the table's rows are being captured under this token. The caller has locked the table.
    static std::shared_ptr<Tap> find(Oid table, std::string_view token);
    // Makes every backend read the capture again.
    static void invalidate(Oid source);

    bool is_valid() const { return valid_; }
    // Whether find() would give this one again.
    bool stands_for(Oid table) const { return valid_ && table == table_; }
    // No other tap of this backend has had it.
    uint64_t serial() const { return serial_; }

    store::Capture capture;
    definition::Options options;

    pg::Columns columns; // the captured ones
    std::vector<value::Traits> traits;
    value::Key key; // at the start of a row of those
    std::optional<pg::IndexProbe> index;
    std::vector<size_t> index_order; // where such a row has each column of the index
    pg::Types event_types;           // see EventShape
    bool key_is_deferrable = false;
    // Its values print, compare and hash the same under any settings, but for the usual ones of dates and floats.
    bool has_plain_types = false;

    pg::Columns all_columns;
    Node* author = nullptr; // changed_by as text, over all_columns

private:
    static void listen();
    void load();
    void describe(const pg::Table& table);

    Oid table_ = InvalidOid;
    std::string token_;
    uint64_t serial_ = 0;
    bool valid_ = true;
    bool on_ = false;
    // For one that found something amiss, which must be looked at again: the subtransaction that it serves.
    std::optional<std::pair<TransactionId, SubTransactionId>> only_in_;
};

// Whether it is built in, and of those whose text and hash no setting changes but DateStyle and extra_float_digits.
bool is_plain_type(const pg::Type& type);

// changed_by as an expression of type text.
Node* parse_author(const definition::Options& options, const pg::Columns& columns);

} // namespace scd2::capture
