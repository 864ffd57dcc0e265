#include "recent_error.h"

#include <utility>

namespace {
thread_local std::string pending;
thread_local std::string delivered;
}  // namespace

void ascendstep::SetRecentError(std::string message) { pending = std::move(message); }

const char* ascendstepGetRecentErrMsg() {
    delivered = std::exchange(pending, {});
    return delivered.empty() ? nullptr : delivered.c_str();
}
