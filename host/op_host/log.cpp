// The log of host code, and the names that it prints.
#include "op_host/log.h"

#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "acl/failure.h"
#include "graph/utils/type_utils.h"
#include "op_common/log/log.h"

namespace ascendstep {
namespace {

constexpr size_t kMaxLoggedBytes = 4096;

thread_local std::string loggedErrors;

}  // namespace

std::string TakeLoggedErrors() { return std::exchange(loggedErrors, {}); }

bool PrintsLog() {
    const char* setting = std::getenv("ASCEND_SLOG_PRINT_TO_STDOUT");
    return setting && std::strcmp(setting, "1") == 0;
}

void Log(bool isError, const char* file, int line, const char* format, ...) {
    char message[1024];
    va_list values;
    va_start(values, format);
    std::vsnprintf(message, sizeof(message), format, values);
    va_end(values);
    const char* slash = std::strrchr(file, '/');
    const std::string entry = Text(slash ? slash + 1 : file, ":", line, ": ", message);
    if (PrintsLog()) std::puts(entry.c_str());
    if (isError && loggedErrors.size() < kMaxLoggedBytes) loggedErrors += "\n  " + entry;
}

void LogInvalid(const char* file, int line, const char* pattern, const LogPart& a, const LogPart& b, const LogPart& c) {
    std::string message = pattern;
    size_t place = 0;
    for (const LogPart* part : {&a, &b, &c}) {
        if ((place = message.find("{}", place)) == std::string::npos) break;
        message.replace(place, 2, part->text);
        place += part->text.size();
    }
    Log(true, file, line, "%s", message.c_str());
}

}  // namespace ascendstep

namespace ge {

#define ASCENDSTEP_NAME_CASE(name, value) \
    case name:                            \
        return #name;

std::string TypeUtils::DataTypeToSerialString(DataType dataType) {
    switch (dataType) { ASCENDSTEP_DATA_TYPES(ASCENDSTEP_NAME_CASE) }
    return "UNDEFINED";
}

const char* GetFormatName(Format format) {
    const auto name = [format] {
        switch (format) { ASCENDSTEP_FORMATS(ASCENDSTEP_NAME_CASE) }
        return "FORMAT_RESERVED";
    };
    return name() + std::strlen("FORMAT_");
}

std::string TypeUtils::FormatToSerialString(Format format) { return GetFormatName(format); }

#undef ASCENDSTEP_NAME_CASE

bool TypeUtils::GetDataTypeLength(DataType dataType, uint32_t& length) {
    if (GetSizeByDataType(dataType) < 0) return false;
    length = GetSizeByDataType(dataType);
    return true;
}

}  // namespace ge

namespace Ops::Base {

std::string ToString(ge::DataType dataType) { return ge::TypeUtils::DataTypeToSerialString(dataType); }
std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }

std::string ToString(const gert::Shape& shape) {
    std::string text;
    for (size_t i = 0; i < shape.GetDimNum(); ++i) text += ascendstep::Text(i ? ", " : "", shape[i]);
    return "[" + text + "]";
}

std::string ToString(const std::vector<const gert::Shape*>& shapes) {
    std::string text;
    for (const gert::Shape* shape : shapes) text += (text.empty() ? "" : ", ") + ToString(*shape);
    return "[" + text + "]";
}

}  // namespace Ops::Base
