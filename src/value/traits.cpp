#include "value/traits.h"

namespace scd2::value {

namespace {

// Raises.
FmgrInfo* function_info(Oid function, MemoryContext context)
{
    auto* info = static_cast<FmgrInfo*>(MemoryContextAlloc(context, sizeof(FmgrInfo)));
    fmgr_info_cxt(function, info, context);
    return info;
}

// Whether two values have the same bytes as they stand, which makes them equal under any equality.
bool identical(const pg::Type& type, Datum a, Datum b)
{
    if (type.by_value)
        return a == b;
    const char* x = DatumGetPointer(a);
    const char* y = DatumGetPointer(b);
    if (type.length != -1 || VARATT_IS_EXTERNAL(x) || VARATT_IS_EXTERNAL(y))
        return false;
    return VARSIZE_ANY(x) == VARSIZE_ANY(y) && memcmp(x, y, VARSIZE_ANY(x)) == 0;
}

} // namespace

Traits::Traits(const pg::Type& type)
    : type_(type), context_(CurrentMemoryContext), equality_(cache(TYPECACHE_EQ_OPR_FINFO))
{
}

TypeCacheEntry* Traits::cache(int flags) const
{
    return pg::call([&] { return lookup_type_cache(getBaseType(type_.oid), flags); });
}

bool Traits::equal(Cell a, Cell b) const
{
    if (a.isnull || b.isnull)
        return a.isnull == b.isnull;
    if (identical(type_, a.value, b.value))
        return true;
    return pg::call([&] {
        // An invalidation can clear the entry's operators at any time.
        if (!OidIsValid(equality_->eq_opr_finfo.fn_oid))
            lookup_type_cache(equality_->type_id, TYPECACHE_EQ_OPR_FINFO);
        if (!OidIsValid(equality_->eq_opr))
            return strcmp(output(a.value), output(b.value)) == 0;
        return static_cast<bool>(
            DatumGetBool(FunctionCall2Coll(&equality_->eq_opr_finfo, type_.collation, a.value, b.value)));
    });
}

bool Traits::sortable() const
{
    const TypeCacheEntry* entry = cache(TYPECACHE_LT_OPR | TYPECACHE_CMP_PROC);
    return OidIsValid(entry->lt_opr) && OidIsValid(entry->cmp_proc);
}

bool Traits::leakproof() const
{
    const Oid equals = cache(TYPECACHE_EQ_OPR)->eq_opr;
    return OidIsValid(equals) && pg::call([&] { return get_func_leakproof(get_opcode(equals)); });
}

int Traits::compare(Cell a, Cell b) const
{
    if (a.isnull || b.isnull)
        return static_cast<int>(b.isnull) - static_cast<int>(a.isnull);
    return pg::call([&] {
        if (!OidIsValid(equality_->cmp_proc_finfo.fn_oid))
            lookup_type_cache(equality_->type_id, TYPECACHE_CMP_PROC_FINFO);
        return DatumGetInt32(FunctionCall2Coll(&equality_->cmp_proc_finfo, type_.collation, a.value, b.value));
    });
}

uint32_t Traits::hash(Cell value) const
{
    return pg::call([&]() -> uint32_t {
        if (!OidIsValid(equality_->hash_proc_finfo.fn_oid))
            lookup_type_cache(equality_->type_id, TYPECACHE_HASH_PROC_FINFO);
        if (value.isnull || !OidIsValid(equality_->hash_proc))
            return 0;
        return DatumGetUInt32(FunctionCall1Coll(&equality_->hash_proc_finfo, type_.collation, value.value));
    });
}

char* Traits::output(Datum value) const
{
    if (output_ == nullptr) {
        Oid function = InvalidOid;
        bool varlena = false;
        getTypeOutputInfo(type_.oid, &function, &varlena);
        output_ = function_info(function, context_);
    }
    return OutputFunctionCall(output_, value);
}

Datum Traits::input(char* text) const
{
    if (input_ == nullptr) {
        Oid function = InvalidOid;
        getTypeInputInfo(type_.oid, &function, &input_parameter_);
        input_ = function_info(function, context_);
    }
    return InputFunctionCall(input_, text, input_parameter_, type_.modifier);
}

Cell Traits::to_text(Cell value) const
{
    return value.isnull ? value : cell(pg::call([&] { return CStringGetTextDatum(output(value.value)); }));
}

Cell Traits::from_text(Cell value) const
{
    return value.isnull ? value : cell(pg::call([&] { return input(TextDatumGetCString(value.value)); }));
}

Cell Traits::parse(const std::string& text) const
{
    return cell(pg::call([&] { return input(pstrdup(text.c_str())); }));
}

std::string Traits::show(Cell value) const
{
    return value.isnull ? "null" : pg::clipped(pg::call([&] { return output(value.value); }));
}

Jsonb* Traits::to_json(Cell value) const
{
    if (value.isnull)
        return nullptr;
    return pg::call([&] {
        if (json_ == nullptr) {
            // to_jsonb learns its argument's type from the expression that calls it.
            MemoryContext outer = MemoryContextSwitchTo(context_);
            FmgrInfo* info = function_info(F_TO_JSONB, context_);
            List* arguments = lappend(NIL, makeNullConst(type_.oid, type_.modifier, type_.collation));
            info->fn_expr = reinterpret_cast<Node*>(
                makeFuncExpr(F_TO_JSONB, JSONBOID, arguments, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
            json_ = info;
            MemoryContextSwitchTo(outer);
        }
        return DatumGetJsonbP(FunctionCall1(json_, value.value));
    });
}

std::string Traits::equal_sql(const std::string& a, const std::string& b) const
{
    const Oid equals = cache(TYPECACHE_EQ_OPR)->eq_opr;
    if (!OidIsValid(equals))
        return "(" + a + ")::pg_catalog.text OPERATOR(pg_catalog.=) (" + b + ")::pg_catalog.text";
    return pg::call([&] {
        StringInfoData sql;
        initStringInfo(&sql);
        Oid left = InvalidOid;
        Oid right = InvalidOid;
        op_input_types(equals, &left, &right);
        // A polymorphic operator takes the values as they are, once a domain is cast away.
        const Oid base = getBaseType(type_.oid);
        const char* to = format_type_extended(IsPolymorphicType(left) || left == RECORDOID ? base : left, -1,
                                              FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
        generate_operator_clause(&sql, psprintf("(%s)::%s", a.c_str(), to), left, equals,
                                 psprintf("(%s)::%s", b.c_str(), to), right);
        return sql.data;
    });
}

std::string Traits::bare_equal_sql(const std::string& a, const std::string& b) const
{
    // No user can add an operator to pg_catalog that would match better.
    const Oid equals = cache(TYPECACHE_EQ_OPR)->eq_opr;
    return OidIsValid(equals) && equals < FirstGenbkiObjectId ? a + " OPERATOR(pg_catalog.=) " + b : equal_sql(a, b);
}

std::string Traits::same_sql(const std::string& a, const std::string& b) const
{
    // IS NULL would also be true of a composite whose fields are all NULL.
    return "COALESCE(" + equal_sql(a, b) + ", pg_catalog.num_nulls(" + a + ", " + b + ") OPERATOR(pg_catalog.=) 2)";
}

Cell integer_cell(const Traits& traits, int64_t number)
{
    if (traits.type().oid == INT8OID)
        return cell(Int64GetDatum(number));
    if (traits.type().oid == INT4OID && number == static_cast<int32>(number))
        return cell(Int32GetDatum(static_cast<int32>(number)));
    return traits.parse(std::to_string(number));
}

int64_t integer_of(const Traits& traits, Cell value)
{
    if (value.isnull)
        return 0;
    if (traits.type().oid == INT8OID)
        return DatumGetInt64(value.value);
    if (traits.type().oid == INT4OID)
        return DatumGetInt32(value.value);
    return strtoll(traits.show(value).c_str(), nullptr, 10);
}

} // namespace scd2::value
