#include "capture/tap.h"

#include "capture/arming.h"
#include "capture/events.h"
#include "capture/source_table.h"
#include "capture/triggers.h"
#include "value/expression.h"
#include "value/width.h"

namespace scd2::capture {

namespace {

// Never destroyed, since the server has shut down by then.
std::unordered_multimap<Oid, std::shared_ptr<Tap>>& kept_taps()
{
    static auto* const taps = new std::unordered_multimap<Oid, std::shared_ptr<Tap>>;
    return *taps;
}

std::pair<TransactionId, SubTransactionId> this_subtransaction()
{
    return {GetTopTransactionIdIfAny(), GetCurrentSubTransactionId()};
}

} // namespace

bool is_plain_type(const pg::Type& type)
{
    constexpr std::array<Oid, 22> plain = {
        BOOLOID,      INT2OID,   INT4OID,  INT8OID, FLOAT4OID,    FLOAT8OID,      NUMERICOID,   TEXTOID,
        VARCHAROID,   BPCHAROID, DATEOID,  TIMEOID, TIMESTAMPOID, TIMESTAMPTZOID, DATERANGEOID, TSRANGEOID,
        TSTZRANGEOID, UUIDOID,   BYTEAOID, JSONOID, JSONBOID,     INETOID};
    return std::count(plain.begin(), plain.end(), value::element_type(type).oid) > 0;
}

Node* parse_author(const definition::Options& options, const pg::Columns& columns)
{
    const definition::PinnedSettings settings(options);
    const definition::StoredPath path(options.changed_by);
    std::set<size_t> used;
    const std::vector<Node*> parsed = value::parse_expressions(options.changed_by.text, "changed_by", columns, used);
    Node* text = parsed.size() == 1 ? value::cast_expression(parsed[0], pg::Type::of(TEXTOID)) : nullptr;
    if (text == nullptr)
        pg::refuse(ERRCODE_INVALID_PARAMETER_VALUE, "changed_by must be one column or expression", "",
                   "Give one such as session_user, or current_setting('app.author', true).");
    return text;
}

// The server can call these at any lock, so they only set flags.
void Tap::listen()
{
    static bool listening = false;
    if (std::exchange(listening, true))
        return;
    const auto on_relation = [](Datum, Oid relation) {
        const auto [first, end] = OidIsValid(relation) ? kept_taps().equal_range(relation)
                                                       : std::pair(kept_taps().begin(), kept_taps().end());
        for (auto tap = first; tap != end; ++tap)
            tap->second->valid_ = false;
    };
    const auto on_catalog = [](Datum, int, uint32) {
        for (const auto& [table, tap] : kept_taps())
            if (!tap->has_plain_types || tap->author != nullptr)
                tap->valid_ = false;
    };
    pg::call([&] {
        CacheRegisterRelcacheCallback(on_relation, 0);
        for (const int cache : {TYPEOID, PROCOID, OPEROID, NAMESPACEOID})
            CacheRegisterSyscacheCallback(cache, on_catalog, 0);
    });
}

void Tap::invalidate(Oid source)
{
    for (const Oid leaf : leaves_of(source))
        pg::call([&] { CacheInvalidateRelcacheByRelid(leaf); });
    pg::call([] { CommandCounterIncrement(); });
}

void Tap::describe(const pg::Table& table)
{
    all_columns = table.columns;
    for (const store::CapturedColumn& column : capture.columns)
        traits.emplace_back(columns.emplace_back(*table.find(column.source_name)).type);
    std::vector<size_t> parts(capture.key_width);
    std::iota(parts.begin(), parts.end(), 0);
    key = value::Key(columns, parts);
    event_types = EventShape::types(key);

    const Oid unique = key_index(table, capture.source_key()).value();
    key_is_deferrable = !pg::OpenRelation(unique, AccessShareLock)->rd_index->indimmediate;
    for (const AttrNumber number : index.emplace(table.oid, unique, parts.size()).columns())
        for (const size_t part : parts)
            if (columns[part].number == number)
                index_order.push_back(part);
    if (options.changed_by.given())
        author = parse_author(options, all_columns);
    has_plain_types = std::all_of(columns.begin(), columns.end(),
                                  [](const pg::Column& column) { return is_plain_type(column.type); });
}

void Tap::load()
{
    const pg::ReadLatest latest;
    const pg::FreshSnapshot snapshot;
    const pg::Within within(memory_.get());
    only_in_ = this_subtransaction();
    // Anyone can put a trigger of this name on a table of their own, and a dump of one table brings it along.
    std::optional<store::Capture> found = store::find_capture(token_);
    if (!found || !is_within(table_, found->source) || !table_exists(found->target) ||
        awaits_restored_rows(*found, table_))
        return;
    capture = std::move(*found);
    const definition::Definition definition = peek_definition(capture.target);
    options = definition.options;
    if (options.capture && definition.state.of_target().enabled) {
        const pg::Table table = pg::Table::read(table_);
        if (has_drifted(table, capture)) {
            store::note_gap(capture.target);
            return pg::say(WARNING, "this change of " + table.label() + " is not captured",
                           "The table was altered while capture could not follow.",
                           "Have scd2.apply called on " + pg::table_label(capture.target) +
                               ", which compares in full.");
        }
        describe(table);
        on_ = true;
    }
    only_in_.reset();
}

std::shared_ptr<Tap> Tap::find(Oid table, std::string_view token)
{
    auto& taps = kept_taps();
    for (auto [entry, end] = taps.equal_range(table); entry != end; ++entry)
        if (Tap& tap = *entry->second; tap.valid_ && tap.token_ == token) {
            if (!tap.only_in_ || tap.only_in_ == this_subtransaction())
                return tap.on_ ? entry->second : nullptr;
            tap.valid_ = false;
        }

    listen();
    // Sweeping at each miss would be quadratic in the partitions.
    static size_t sweep_at = 16;
    const bool sweeps = taps.size() >= sweep_at;
    for (auto [entry, end] = sweeps ? std::pair(taps.begin(), taps.end()) : taps.equal_range(table); entry != end;)
        entry = entry->second->valid_ ? std::next(entry) : taps.erase(entry);
    if (sweeps)
        sweep_at = std::max<size_t>(16, 2 * taps.size());

    // It listens from before it reads.
    static uint64_t serials = 0;
    auto tap = taps.emplace(table, std::make_shared<Tap>())->second;
    tap->table_ = table;
    tap->token_ = token;
    tap->serial_ = ++serials;
    try {
        tap->load();
    } catch (...) {
        tap->valid_ = false;
        throw;
    }
    return tap->on_ ? tap : nullptr;
}

} // namespace scd2::capture
