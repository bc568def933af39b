#include "value/text_cast.h"

namespace scd2::value {

namespace {

using Value = std::optional<Datum>;

// This many digits always fit in 63 bits.
constexpr size_t most_digits = 18;

// Takes a text apart from its start.
class Spelling {
public:
    explicit Spelling(std::string_view whole) : next_(whole.data()), end_(whole.data() + whole.size()) {}

    bool ended() const { return next_ == end_; }

    bool take(char wanted)
    {
        const bool found = !ended() && *next_ == wanted;
        next_ += found ? 1 : 0;
        return found;
    }

    // Appends all the digits that follow to `number`, which can wrap, and returns how many there were.
    size_t take_digits(uint64_t& number)
    {
        const char* const start = next_;
        for (; !ended() && digit(*next_) <= 9; next_++)
            number = number * 10 + digit(*next_);
        return next_ - start;
    }

    // Just `Width` digits.
    template <int Width>
    bool take_field(int& field, int least, int most)
    {
        if (end_ - next_ < Width)
            return false;
        field = 0;
        bool digits = true;
        for (int i = 0; i < Width; i++, next_++) {
            digits &= digit(*next_) <= 9;
            field = field * 10 + digit(*next_);
        }
        return digits && field >= least && field <= most;
    }

private:
    static uint8_t digit(char character) { return static_cast<uint8_t>(character - '0'); }

    const char* next_;
    const char* end_;
};

// Digits with an optional minus and an optional fraction.
struct Decimal {
    uint64_t magnitude = 0; // without the point, and only if digits() is at most most_digits
    bool negative = false;
    size_t whole = 0;
    size_t fraction = 0;

    size_t digits() const { return whole + fraction; }
    int64_t number() const { return negative ? -static_cast<int64_t>(magnitude) : static_cast<int64_t>(magnitude); }

    bool read(std::string_view text)
    {
        Spelling spelling(text);
        negative = spelling.take('-');
        whole = spelling.take_digits(magnitude);
        if (spelling.take('.') && (fraction = spelling.take_digits(magnitude)) == 0)
            return false;
        return whole > 0 && spelling.ended();
    }
};

// For a text that the function is known to accept. This and all below raise.
Datum by_input_function(PGFunction input, std::string_view text)
{
    return DirectFunctionCall3(input, CStringGetDatum(pnstrdup(text.data(), text.size())), ObjectIdGetDatum(InvalidOid),
                               Int32GetDatum(-1));
}

Value read_boolean(std::string_view text)
{
    bool truth = text == "t" || text == "true";
    const bool known = truth || text == "f" || text == "false" ||
                       (!text.empty() && parse_bool_with_len(pnstrdup(text.data(), text.size()), text.size(), &truth));
    return known ? Value(BoolGetDatum(truth)) : std::nullopt;
}

Value read_integer(std::string_view text, uint64_t most)
{
    Decimal decimal;
    // One more digit still fits without a sign.
    const bool usual =
        decimal.read(text) && decimal.fraction == 0 && decimal.whole <= most_digits + 1 && decimal.magnitude <= most;
    return usual ? Value(Int64GetDatum(decimal.number())) : std::nullopt;
}

Value read_numeric(std::string_view text, int32 modifier)
{
    // The server's quick conversion multiplies by up to a thousand.
    constexpr size_t most_quick_digits = most_digits - 3;
    Decimal decimal;
    if (!decimal.read(text) || decimal.digits() > NUMERIC_MAX_PRECISION)
        return std::nullopt;
    if (modifier >= VARHDRSZ) {
        const size_t precision = (modifier - VARHDRSZ) >> 16;
        const size_t scale = (modifier - VARHDRSZ) & 0xffff; // a negative one comes out larger than any precision
        const size_t whole = decimal.whole - (text[decimal.negative ? 1 : 0] == '0' ? 1 : 0);
        if (scale > precision || decimal.fraction > scale || whole > precision - scale)
            return std::nullopt;
    }
    return decimal.digits() <= most_quick_digits
               ? NumericGetDatum(int64_div_fast_to_numeric(decimal.number(), static_cast<int>(decimal.fraction)))
               : by_input_function(numeric_in, text);
}

Value read_float(std::string_view text)
{
    // So few can neither overflow nor underflow.
    constexpr size_t most_float_digits = 30;
    Decimal decimal;
    return decimal.read(text) && decimal.digits() <= most_float_digits ? Value(by_input_function(float8in, text))
                                                                       : std::nullopt;
}

Value read_uuid(std::string_view text)
{
    constexpr std::string_view pattern = "00000000-0000-0000-0000-000000000000";
    const bool usual =
        std::equal(text.begin(), text.end(), pattern.begin(), pattern.end(), [](char found, char wanted) {
            return wanted == '-' ? found == '-' : !IS_HIGHBIT_SET(found) && isxdigit(found) != 0;
        });
    return usual ? Value(by_input_function(uuid_in, text)) : std::nullopt;
}

bool take_date(Spelling& spelling, pg_tm& time)
{
    return spelling.take_field<4>(time.tm_year, 1, 9999) && spelling.take('-') &&
           spelling.take_field<2>(time.tm_mon, 1, MONTHS_PER_YEAR) && spelling.take('-') &&
           spelling.take_field<2>(time.tm_mday, 1, day_tab[isleap(time.tm_year) ? 1 : 0][time.tm_mon - 1]);
}

bool take_clock(Spelling& spelling, int32 modifier, pg_tm& time, fsec_t& microseconds)
{
    if (!spelling.take_field<2>(time.tm_hour, 0, HOURS_PER_DAY - 1) || !spelling.take(':') ||
        !spelling.take_field<2>(time.tm_min, 0, MINS_PER_HOUR - 1) || !spelling.take(':') ||
        !spelling.take_field<2>(time.tm_sec, 0, SECS_PER_MINUTE - 1))
        return false;
    if (!spelling.take('.'))
        return true;
    uint64_t fraction = 0;
    size_t digits = spelling.take_digits(fraction);
    if (digits == 0 || digits > static_cast<size_t>(modifier >= 0 ? modifier : MAX_TIMESTAMP_PRECISION))
        return false;
    for (; digits < MAX_TIMESTAMP_PRECISION; digits++)
        fraction *= 10;
    microseconds = static_cast<fsec_t>(fraction);
    return true;
}

// In seconds west of Greenwich, as the server has it.
bool take_offset(Spelling& spelling, int& offset)
{
    if (spelling.take('Z'))
        return true;
    const bool east = spelling.take('+');
    int hours = 0;
    int minutes = 0;
    if ((!east && !spelling.take('-')) || !spelling.take_field<2>(hours, 0, MAX_TZDISP_HOUR) ||
        (spelling.take(':') && !spelling.take_field<2>(minutes, 0, MINS_PER_HOUR - 1)))
        return false;
    offset = (east ? -1 : 1) * (hours * SECS_PER_HOUR + minutes * SECS_PER_MINUTE);
    return true;
}

Value read_date(std::string_view text)
{
    Spelling spelling(text);
    pg_tm time{};
    if (!take_date(spelling, time) || !spelling.ended())
        return std::nullopt;
    return DateADTGetDatum(date2j(time.tm_year, time.tm_mon, time.tm_mday) - POSTGRES_EPOCH_JDATE);
}

Value read_timestamp(std::string_view text, int32 modifier, bool zoned)
{
    Spelling spelling(text);
    pg_tm time{};
    fsec_t microseconds = 0;
    if (!take_date(spelling, time))
        return std::nullopt;
    if (!spelling.ended() &&
        !((spelling.take(' ') || spelling.take('T')) && take_clock(spelling, modifier, time, microseconds)))
        return std::nullopt;

    int offset = 0;
    if (zoned && spelling.ended())
        offset = DetermineTimeZoneOffset(&time, session_timezone);
    else if (zoned && !take_offset(spelling, offset))
        return std::nullopt;
    Timestamp value = 0;
    return spelling.ended() && tm2timestamp(&time, microseconds, &offset, &value) == 0 ? Value(TimestampGetDatum(value))
                                                                                       : std::nullopt;
}

bool fits_varchar(std::string_view text, int32 modifier)
{
    const int size = static_cast<int>(text.size());
    return size <= modifier - VARHDRSZ || pg_mbstrlen_with_len(text.data(), size) <= modifier - VARHDRSZ;
}

} // namespace

std::optional<TextCast> TextCast::of(const pg::Type& from, const pg::Type& to)
{
    constexpr std::array<Oid, 11> types = {BOOLOID, INT2OID, INT4OID,      INT8OID,        NUMERICOID, FLOAT8OID,
                                           UUIDOID, DATEOID, TIMESTAMPOID, TIMESTAMPTZOID, VARCHAROID};
    const bool serves = (from.oid == TEXTOID || from.oid == VARCHAROID) && FLOAT8PASSBYVAL &&
                        std::count(types.begin(), types.end(), to.oid) > 0;
    return serves ? std::optional(TextCast(to)) : std::nullopt;
}

std::optional<Datum> TextCast::read(Datum text) const
{
    const auto* stored = reinterpret_cast<const varlena*>(DatumGetPointer(text));
    if (VARATT_IS_EXTERNAL(stored) || VARATT_IS_COMPRESSED(stored))
        stored = PG_DETOAST_DATUM_PACKED(text);
    const std::string_view spelled(VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored));
    switch (type_.oid) {
    case BOOLOID:
        return read_boolean(spelled);
    case INT2OID:
        return read_integer(spelled, PG_INT16_MAX);
    case INT4OID:
        return read_integer(spelled, PG_INT32_MAX);
    case INT8OID:
        return read_integer(spelled, PG_INT64_MAX);
    case NUMERICOID:
        return read_numeric(spelled, type_.modifier);
    case FLOAT8OID:
        return read_float(spelled);
    case UUIDOID:
        return read_uuid(spelled);
    case DATEOID:
        return read_date(spelled);
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
        return read_timestamp(spelled, type_.modifier, type_.oid == TIMESTAMPTZOID);
    default:
        return fits_varchar(spelled, type_.modifier) ? Value(PointerGetDatum(stored)) : std::nullopt;
    }
}

} // namespace scd2::value
