// What op_host code may ask about one tensor, and about one parameter's tensors.
#pragma once

#include <cstddef>

#include "graph/types.h"

namespace gert {

class AnchorInstanceInfo {
public:
    AnchorInstanceInfo(const uint32_t start, const uint32_t count) : start_(start), count_(count) {}

    size_t GetInstanceStart() const { return start_; }
    size_t GetInstanceNum() const { return count_; }

private:
    uint32_t start_;
    uint32_t count_;
};

class StorageFormat {
public:
    explicit StorageFormat(ge::Format format) : format_(format) {}

    ge::Format GetOriginFormat() const { return format_; }
    ge::Format GetStorageFormat() const { return format_; }

private:
    ge::Format format_;
};

class CompileTimeTensorDesc {
public:
    ge::DataType GetDataType() const { return dataType_; }
    ge::Format GetOriginFormat() const { return format_; }
    ge::Format GetStorageFormat() const { return format_; }
    StorageFormat GetFormat() const { return StorageFormat(format_); }
    void SetDataType(const ge::DataType dataType) { dataType_ = dataType; }
    void SetStorageFormat(const ge::Format format) { format_ = format; }

private:
    ge::DataType dataType_ = ge::DT_UNDEFINED;
    ge::Format format_ = ge::FORMAT_ND;
};

}  // namespace gert
