// The names and sizes of element types and formats.
#pragma once

#include <string>

#include "graph/ascend_string.h"
#include "graph/types.h"

namespace ge {

class __attribute__((visibility("default"))) TypeUtils {
public:
    // Such as "DT_FLOAT".
    static std::string DataTypeToSerialString(DataType dataType);
    // Such as "ND".
    static std::string FormatToSerialString(Format format);
    static AscendString DataTypeToAscendString(DataType dataType) { return DataTypeToSerialString(dataType).c_str(); }
    static AscendString FormatToAscendString(Format format) { return FormatToSerialString(format).c_str(); }
    static bool GetDataTypeLength(DataType dataType, uint32_t& length);
};

__attribute__((visibility("default"))) const char* GetFormatName(Format format);

}  // namespace ge
