// Inside the runtime an error is an exception. Each C entry point turns it into a status and the recent message.
#pragma once

#include <new>
#include <sstream>
#include <stdexcept>
#include <string>

#include "acl/acl_base.h"
#include "recent_error.h"

namespace ascendstep {

struct Failure : std::runtime_error {
    Failure(int status, const std::string& message) : std::runtime_error(message), status(status) {}

    int status;
};

template <typename... Parts>
std::string Text(const Parts&... parts) {
    std::ostringstream text;
    (text << ... << parts);
    return text.str();
}

template <typename... Parts>
[[noreturn]] void Fail(int status, const Parts&... parts) {
    throw Failure(status, Text(parts...));
}

template <typename T>
T& Required(T* pointer, const char* name, int status = ACL_ERROR_INVALID_PARAM) {
    if (!pointer) Fail(status, name, " is null");
    return *pointer;
}

template <typename Body>
int Guard(const char* function, Body&& body) {
    const auto report = [function](int status, const char* message) {
        SetRecentError(Text(function, ": ", message));
        return status;
    };
    try {
        body();
        return ACL_SUCCESS;
    } catch (const Failure& failure) {
        return report(failure.status, failure.what());
    } catch (const std::bad_alloc&) {
        return report(ACL_ERROR_BAD_ALLOC, "the host is out of memory");
    } catch (const std::exception& error) {
        return report(ACL_ERROR_INTERNAL_ERROR, error.what());
    }
}

}  // namespace ascendstep
