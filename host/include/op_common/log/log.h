// The logging and checking macros of host code. An error becomes part of phase one's message. The other levels are
// printed if ASCEND_SLOG_PRINT_TO_STDOUT is 1.
#pragma once

#include <cinttypes>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "exe_graph/runtime/shape.h"
#include "graph/ge_error_codes.h"
#include "graph/types.h"

#pragma GCC visibility push(default)

namespace ascendstep {

bool PrintsLog();
void Log(bool isError, const char* file, int line, const char* format, ...);

// A part of a message, which may be text or a number.
class LogPart {
public:
    LogPart(const char* part) : text(part ? part : "nil") {}
    LogPart(const std::string& part) : text(part) {}
    template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
    LogPart(T part) : text(std::to_string(part)) {}

    std::string text;
};

// Puts the parts in the place of each {} of the pattern.
void LogInvalid(const char* file, int line, const char* pattern, const LogPart& a, const LogPart& b, const LogPart& c);

}  // namespace ascendstep

namespace Ops::Base {

std::string ToString(ge::DataType dataType);
std::string ToString(ge::Format format);
std::string ToString(const gert::Shape& shape);
std::string ToString(const std::vector<const gert::Shape*>& shapes);

}  // namespace Ops::Base

#pragma GCC visibility pop

namespace Ops::Base {

inline const char* GetSafeStr(const char* text) { return text ? text : "nil"; }
inline const char* GetSafeStr(const std::string& text) { return text.c_str(); }
inline const char* GetOpInfo(const char* name) { return GetSafeStr(name); }
inline const char* GetOpInfo(const std::string& name) { return name.c_str(); }
template <typename Context>
auto GetOpInfo(const Context* context) -> decltype(context->GetNodeName()) {
    return context ? context->GetNodeName() : "nil";
}

}  // namespace Ops::Base

// Host code asks for the level before it builds a long message.
enum { OP = 63 };
#define DLOG_DEBUG 0x0
#define DLOG_INFO 0x1
#define DLOG_WARN 0x2
#define DLOG_ERROR 0x3
inline int32_t CheckLogLevel(int32_t, int32_t level) { return level == DLOG_ERROR || ascendstep::PrintsLog(); }

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

// The message names the operator anyway, so `op` is not evaluated.
#define OP_LOGE(op, ...) ::ascendstep::Log(true, __FILE__, __LINE__, "" __VA_ARGS__)
#define OP_LOGD(op, ...) \
    (::ascendstep::PrintsLog() ? ::ascendstep::Log(false, __FILE__, __LINE__, "" __VA_ARGS__) : void())
#define OP_LOGI OP_LOGD
#define OP_LOGW OP_LOGD
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define OP_LOGE_LIBOPAPI_REPORT OP_LOGE
#define D_OP_LOGD OP_LOGD
#define D_OP_LOGI OP_LOGD
#define D_OP_LOGW OP_LOGD
#define D_OP_LOGE OP_LOGE
// Code that reports an error has also logged it.
#define REPORT_INNER_ERR_MSG(...) void()

#define OP_CHECK_IF(condition, log, leave) \
    do {                                   \
        if (condition) {                   \
            log;                           \
            leave;                         \
        }                                  \
    } while (0)

#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ge::GRAPH_FAILED)

#define ASCENDSTEP_LOG_INVALID(pattern, a, b, c) ::ascendstep::LogInvalid(__FILE__, __LINE__, pattern, a, b, c)
#define ASCENDSTEP_LOG_NOT(what, op, name, given, wanted) \
    ASCENDSTEP_LOG_INVALID("{} has " what " {}, but must have {}", name, given, wanted)
#define ASCENDSTEP_LOG_WHY(what, op, name, given, reason) \
    ASCENDSTEP_LOG_INVALID("{} has " what " {}: {}", name, given, reason)

#define OP_LOGE_FOR_INVALID_SHAPE(...) ASCENDSTEP_LOG_NOT("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) ASCENDSTEP_LOG_WHY("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) ASCENDSTEP_LOG_WHY("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) ASCENDSTEP_LOG_NOT("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) ASCENDSTEP_LOG_WHY("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) ASCENDSTEP_LOG_WHY("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) ASCENDSTEP_LOG_NOT("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) ASCENDSTEP_LOG_WHY("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) ASCENDSTEP_LOG_WHY("sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) ASCENDSTEP_LOG_NOT("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) ASCENDSTEP_LOG_WHY("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) ASCENDSTEP_LOG_WHY("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) ASCENDSTEP_LOG_NOT("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) ASCENDSTEP_LOG_WHY("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) ASCENDSTEP_LOG_WHY("dtypes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) ASCENDSTEP_LOG_NOT("tensor count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) ASCENDSTEP_LOG_WHY("tensor counts", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) ASCENDSTEP_LOG_NOT("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) ASCENDSTEP_LOG_WHY("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) ASCENDSTEP_LOG_WHY("values", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) ASCENDSTEP_LOG_NOT("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) ASCENDSTEP_LOG_WHY("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) ASCENDSTEP_LOG_NOT("stride", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_WITH_INVALID_ATTR_SIZE OP_LOGE_FOR_INVALID_LISTSIZE
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE OP_LOGE_FOR_INVALID_SHAPE
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE OP_LOGE_FOR_INVALID_SHAPESIZE
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT OP_LOGE_FOR_INVALID_FORMAT
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE OP_LOGE_FOR_INVALID_DTYPE
#define OP_LOGE_WITH_INVALID_INPUT(op, name) ASCENDSTEP_LOG_INVALID("{} is missing", name, "", "")
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(op, name, reason) ASCENDSTEP_LOG_INVALID("{}: {}", name, reason, "")
