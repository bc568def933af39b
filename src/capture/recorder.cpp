#include "capture/recorder.h"

#include "capture/mapping.h"
#include "capture/source_table.h"
#include "store/table_owner.h"
#include "target/compiled.h"

namespace scd2::capture {

namespace {

// Live rows come in the order of their keys, so they need no second sort.
class Stream : public engine::Inputs {
public:
    explicit Stream(Mapping& mapping)
        : Inputs(mapping.input_shape()), mapping_(mapping), types_(pg::types_of(shape().columns))
    {
    }

    void start(LiveRows& rows, TimestampTz at)
    {
        rows_ = &rows;
        at_ = at;
        count_ = 0;
    }

    const Cell* next() override
    {
        row_memory_.reset();
        const pg::Within within(row_memory_);
        const Change* change = rows_->next();
        return current_ = change != nullptr ? mapping_.row_of(*change, at_, count_++) : nullptr;
    }

    void keep_current(Cell* cells) override
    {
        std::copy_n(current_, types_.size(), cells);
        pg::keep_values(types_, cells);
    }

    int64_t size() const override { return count_; }
    bool in_source_order() const override { return true; }

private:
    Mapping& mapping_;
    pg::Types types_;
    pg::Arena row_memory_;
    LiveRows* rows_ = nullptr;
    TimestampTz at_ = 0;
    int64_t count_ = 0;
    const Cell* current_ = nullptr;
};

// All that a backend works out once about writing one target. It holds nothing of a transaction between its uses.
class Recorder : pg::Pinned {
public:
    Recorder(const Tap& tap, bool explain) : target_(tap.capture.target), types_(pg::types_of(tap.columns))
    {
        const store::AsTableOwner owner(target_);
        target::Compiled::Found found = target::Compiled::find(target_);
        compiled_ = std::move(found.compiled);
        definition_ = std::move(found.definition);
        shape_ = &compiled_->shape();
        last_run_ = std::max<int64_t>(1, store::last_run(target_));
        const store::Capture capture = store::load_capture(target_).value();

        const pg::Home home(memory_.get());
        mapping_ = std::make_unique<Mapping>(definition_, *shape_, capture, types_, explain);
        stream_ = std::make_unique<Stream>(*mapping_);
        if (!explain)
            direct_ = write::DirectWriter::of(definition_, *shape_, write::DirectWriter::Use::KeyByKey);
        if (!direct_)
            return;
        engine_ = std::make_unique<engine::Engine>(definition_, *shape_,
                                                   engine::Job{last_run_, false, write::Contents::Rows, direct_.get()});
        engine_->prepare(*stream_, mapping_->policy(), true);
        runs_code_ = !tap.has_plain_types || shape_->layout.window().first_start() ||
                     !std::all_of(shape_->columns.begin(), shape_->columns.end(),
                                  [](const pg::Column& column) { return is_plain_type(column.type); });
    }

    bool serves(const Tap& tap) const
    {
        const Oid main = definition_.state.of_target().main;
        return compiled_->is_valid() && (!OidIsValid(main) || table_exists(main)) &&
               std::equal(types_.begin(), types_.end(), tap.columns.begin(), tap.columns.end(),
                          [](const pg::Type& type, const pg::Column& column) { return type.same_as(column.type); });
    }

    store::Counts record(LiveRows& rows, TimestampTz at, const std::optional<pg::ResultSet>& changes)
    {
        const store::AsTableOwner owner(target_, runs_code_);
        std::optional<definition::PinnedSettings> settings;
        if (runs_code_)
            settings.emplace(definition_.options);
        stream_->start(rows, at);
        const Reporter reporter(definition_, *shape_, changes);
        pg::Progress progress(target_, !rows.are_few());

        if (direct_) {
            const write::DirectWriter::Open open(*direct_);
            engine_->restart();
            engine_->take(reporter, progress);
            engine_->write(progress);
            return counts_of(*engine_);
        }
        if (pg::hides_rows(target_))
            pg::refuse(ERRCODE_INSUFFICIENT_PRIVILEGE,
                       "row security hides rows of " + definition_.target.label() + " from its owner",
                       "Captured changes are written as that role.",
                       "Run ALTER TABLE on it with NO FORCE ROW LEVEL SECURITY.");
        if (pg::Plans* plans = shape_->plans())
            plans->note_size(definition_.target.blocks());
        engine::Engine engine(definition_, *shape_, {last_run_});
        engine.restart();
        engine.take(*stream_, mapping_->policy(), reporter, true, progress);
        engine.write(progress);
        engine.update_keys_of_main();
        return counts_of(engine);
    }

private:
    store::Counts counts_of(const engine::Engine& engine) const
    {
        store::Counts counts = engine.tally().counts;
        counts.source_rows = stream_->size();
        return counts;
    }

    pg::LastingMemory memory_;
    Oid target_;
    pg::Types types_;
    std::shared_ptr<target::Compiled> compiled_;
    definition::Definition definition_;
    const definition::Shape* shape_ = nullptr;
    int64_t last_run_ = 0; // a number for each transaction would use up those that fit an integer column
    bool runs_code_ = true;
    std::unique_ptr<Mapping> mapping_;
    std::unique_ptr<Stream> stream_;
    std::unique_ptr<write::DirectWriter> direct_;
    std::unique_ptr<engine::Engine> engine_; // only with a direct writer
};

} // namespace

store::Counts record(LiveRows& rows, TimestampTz at, const std::optional<pg::ResultSet>& changes)
{
    constexpr size_t most_recorders = 128;
    // Never destroyed, since the server has shut down by then.
    static auto* const kept = new std::unordered_map<Oid, std::unique_ptr<Recorder>>;
    const Tap& tap = rows.tap();
    if (changes)
        return Recorder(tap, true).record(rows, at, changes);

    if (kept->size() > most_recorders)
        kept->clear();
    // It is out of the cache while in use, so that an error destroys it. No other is asked for meanwhile.
    std::unique_ptr<Recorder>& place = (*kept)[tap.capture.target];
    std::unique_ptr<Recorder> recorder = std::move(place);
    if (!recorder || !recorder->serves(tap))
        recorder = std::make_unique<Recorder>(tap, false);
    const store::Counts counts = recorder->record(rows, at, std::nullopt);
    place = std::move(recorder);
    return counts;
}

} // namespace scd2::capture
