// The border between PostgreSQL's errors, which are longjmps, and C++ exceptions.
//
// Server code that can raise an error runs inside call(), which turns the error into an exception. Its lambda, and
// any function documented as "raises", must hold no object with a destructor. Every entry point runs inside entry(),
// which turns an exception back into an error. Nothing else may swallow an Error: only an abort cleans up after one.
#pragma once

#include "pg/server.h"

namespace scd2::pg {

// An error that the server raised.
class Error : public std::exception {
public:
    explicit Error(ErrorData* data) : data_(data) {}
    const char* what() const noexcept override { return data_->message != nullptr ? data_->message : ""; }
    ErrorData* data() const { return data_; }

    // Whether a value was at fault, and not the server or the user's patience.
    bool blames_value() const;

private:
    ErrorData* data_;
};

// An error of scd2's own.
struct Refusal : std::exception {
    Refusal(int sqlstate, std::string summary, std::string details, std::string advice)
        : code(sqlstate), message(std::move(summary)), detail(std::move(details)), hint(std::move(advice))
    {
    }
    const char* what() const noexcept override { return message.c_str(); }

    int code;
    std::string message;
    std::string detail;
    std::string hint;
};

// Cold, so that the wording of errors lies apart from the code that runs.
[[noreturn, gnu::cold]] void refuse(int code, std::string message, std::string detail, std::string hint);

// Sends a NOTICE or a WARNING.
void say(int level, const std::string& message, const std::string& detail = "", const std::string& hint = "");

namespace border {
extern bool abandoning; // see Abandoning
void catch_errors(void (*body)(void*), void* argument);
void defer_current_exception() noexcept;
void catch_exceptions(void (*body)(void*), void* argument);

template <typename Body>
void invoke(void* body)
{
    (*static_cast<Body*>(body))();
}
} // namespace border

template <typename Body>
auto call(Body body)
{
    using Result = decltype(body());
    if constexpr (std::is_void_v<Result>) {
        border::catch_errors(border::invoke<Body>, &body);
    } else {
        static_assert(std::is_trivially_destructible_v<Result>, "a longjmp would skip this destructor");
        Result result{};
        auto keep = [&] { result = body(); };
        border::catch_errors(border::invoke<decltype(keep)>, &keep);
        return result;
    }
}

// For destructors. While an exception unwinds, the coming abort releases the resource and the server is left alone.
// Otherwise an error is thrown by the next call() or entry().
template <typename Body>
void release(Body body) noexcept
{
    if (border::abandoning || std::uncaught_exceptions() > 0)
        return;
    try {
        call(body);
    } catch (...) {
        border::defer_current_exception();
    }
}

// Runs C++ for the server. Raises.
template <typename Body>
void entry(Body body)
{
    static_assert(std::is_trivially_destructible_v<Body>, "a longjmp would skip this destructor");
    border::catch_exceptions(border::invoke<Body>, &body);
}

inline void check_interrupts()
{
    if (INTERRUPTS_PENDING_CONDITION())
        call([] { CHECK_FOR_INTERRUPTS(); });
}

} // namespace scd2::pg
