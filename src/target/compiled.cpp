#include "target/compiled.h"

#include "store/definitions.h"

namespace scd2::target {

using definition::Definition;

namespace {

constexpr size_t most_targets = 128;

// Never destroyed, since the server has shut down by then. A call under way shares its entry, so that outlives a drop.
std::unordered_map<Oid, std::shared_ptr<Compiled>>& kept()
{
    static auto* const targets = new std::unordered_map<Oid, std::shared_ptr<Compiled>>;
    return *targets;
}

bool can_hold_row(Oid type)
{
    return pg::call([&] {
        const Oid base = getBaseType(type);
        const Oid element = OidIsValid(get_element_type(base)) ? getBaseType(get_element_type(base)) : base;
        const char kind = get_typtype(element);
        return element >= FirstNormalObjectId &&
               ((kind != TYPTYPE_ENUM && kind != TYPTYPE_BASE) || OidIsValid(get_element_type(element)));
    });
}

} // namespace

// The server can call these two at any lock, so they only set flags.
void Compiled::on_relation_change(Datum /*unused*/, Oid relation)
{
    for (const auto& [table, compiled] : kept())
        if (table == relation || !OidIsValid(relation) || compiled->has_row_types_)
            compiled->valid_ = false;
}

void Compiled::on_catalog_change(Datum /*unused*/, int cache, uint32 /*hash*/)
{
    // Each new table has a type, so this happens too often to drop every target.
    const bool of_types = cache == TYPEOID || cache == ENUMOID;
    for (const auto& [table, compiled] : kept())
        if (!of_types || compiled->has_own_types_)
            compiled->valid_ = false;
}

Compiled::Compiled()
    : context_(pg::call(
          [] { return AllocSetContextCreateInternal(CacheMemoryContext, "scd2 target", ALLOCSET_SMALL_SIZES); }))
{
    static bool listening = false;
    if (!std::exchange(listening, true))
        pg::call([] {
            CacheRegisterRelcacheCallback(on_relation_change, 0);
            for (const int cache : {TYPEOID, ENUMOID, PROCOID, OPEROID, AMOPOPID, COLLOID, NAMESPACEOID})
                CacheRegisterSyscacheCallback(cache, on_catalog_change, 0);
        });
}

Compiled::~Compiled()
{
    shape_.reset();
    MemoryContextDelete(context_);
}

void Compiled::make_room()
{
    auto& targets = kept();
    for (auto entry = targets.begin(); entry != targets.end();)
        entry = entry->second->valid_ ? std::next(entry) : targets.erase(entry);
    if (targets.size() < most_targets)
        return;
    const auto oldest = std::min_element(targets.begin(), targets.end(), [](const auto& a, const auto& b) {
        return a.second->last_use_ < b.second->last_use_;
    });
    oldest->second->valid_ = false;
    targets.erase(oldest);
}

void Compiled::load(Oid table)
{
    definition_ = store::load_definition(pg::Table::read(table), &revision_);
    bool own_types = false;
    bool row_types = false;
    for (const pg::Column& column : definition_.target.columns)
        if (column.type.oid >= FirstNormalObjectId) {
            own_types = true;
            row_types |= can_hold_row(column.type.oid);
        }
    has_own_types_ = own_types;
    has_row_types_ = row_types;
    // Parsed before it is copied, so that the copies share the result.
    definition_.mode();
}

Compiled::Found Compiled::find(Oid table, std::optional<int64_t> scope)
{
    static uint64_t uses = 0;
    // A lock that this transaction already held has brought no news.
    pg::call([] { AcceptInvalidationMessages(); });

    if (const auto entry = kept().find(table); entry != kept().end()) {
        const std::shared_ptr<Compiled> compiled = entry->second;
        if (auto head = store::load_head(table, scope);
            head && compiled->valid_ && head->revision == compiled->revision_) {
            const Definition& known = compiled->definition_;
            head->target.columns = known.state.of_target().columns;
            compiled->last_use_ = ++uses;
            return {{known.target, known.options, {std::move(head->target), head->scopes}}, compiled};
        }
        // It will hear of no more changes.
        compiled->valid_ = false;
    }

    make_room();
    // It listens from before it reads.
    const auto compiled = kept()[table] = std::make_shared<Compiled>();
    compiled->load(table);
    compiled->last_use_ = ++uses;
    if (!compiled->definition_.options.empty())
        return {compiled->definition_, compiled};
    kept().erase(table);
    return {compiled->definition_, nullptr};
}

bool Compiled::describes(const Definition& definition) const
{
    return valid_ && definition.options == definition_.options &&
           definition.target.columns == definition_.target.columns &&
           definition.state.of_target().columns == definition_.state.of_target().columns;
}

const definition::Shape& Compiled::shape()
{
    if (!shape_) {
        const pg::Within within(context_);
        try {
            shape_.emplace(definition_);
        } catch (...) {
            // What was allocated goes with the entry.
            valid_ = false;
            throw;
        }
    }
    return *shape_;
}

definition::Match Compiled::match(const Definition& definition, const definition::Source& source,
                                  const definition::SourceExpressions& expressions)
{
    const bool adopted = definition.state.of_target().adopted;
    if (last_match_ && last_match_->source == source.text() && last_match_->columns == source.columns() &&
        last_match_->described == expressions.columns && last_match_->adopted == adopted)
        return last_match_->match;
    definition::Match match = definition::match_columns(definition, source, expressions);
    if (match.added.empty() && match.widened.empty() && match.checked.empty())
        last_match_ = {source.text(), source.columns(), expressions.columns, adopted, match};
    return match;
}

} // namespace scd2::target
