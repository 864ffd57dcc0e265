// The C++ side of aclnn's descriptors: the part of CANN's classes that argument checks need.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "aclnn/acl_meta.h"
#include "exe_graph/runtime/shape.h"
#include "graph/types.h"

namespace op {

constexpr uint64_t MAX_DIM_NUM = 25;

using Shape = gert::Shape;
using Strides = std::vector<int64_t>;
using DataType = ge::DataType;
using Format = ge::Format;

}  // namespace op

struct aclTensor {
    const op::Shape& GetViewShape() const { return viewShape_; }
    const op::Strides& GetViewStrides() const { return viewStrides_; }
    int64_t GetViewOffset() const { return viewOffset_; }
    op::Format GetViewFormat() const { return format_; }
    const op::Shape& GetStorageShape() const { return storageShape_; }
    op::Format GetStorageFormat() const { return format_; }
    op::DataType GetDataType() const { return dataType_; }
    int64_t Numel() const { return viewShape_.GetShapeSize(); }
    bool IsEmpty() const { return Numel() == 0; }

    void* GetStorageAddr() const { return storage_; }
    void SetStorageAddr(void* addr) const { storage_ = addr; }

    // The address of the view's first element.
    ACL_FUNC_VISIBILITY void* GetData() const;

private:
    friend aclTensor* aclCreateTensor(const int64_t*, uint64_t, aclDataType, const int64_t*, int64_t, aclFormat,
                                      const int64_t*, uint64_t, void*);
    aclTensor() = default;

    op::Shape viewShape_;
    op::Strides viewStrides_;
    int64_t viewOffset_ = 0;
    op::Shape storageShape_;
    op::DataType dataType_ = ge::DT_UNDEFINED;
    op::Format format_ = ge::FORMAT_ND;
    mutable void* storage_ = nullptr;
};

struct aclScalar {
    ACL_FUNC_VISIBILITY aclScalar(const void* data, op::DataType dataType);

    const void* GetData() const { return bytes_; }
    op::DataType GetDataType() const { return dataType_; }

private:
    alignas(8) uint8_t bytes_[16] = {};
    op::DataType dataType_;
};

template <typename T>
class aclArray {
public:
    aclArray(const T* value, uint64_t size) : items_(new T[size]), size_(size) {
        std::copy_n(value, size, items_.get());
    }

    const T& operator[](uint64_t i) const { return items_[i]; }
    uint64_t Size() const { return size_; }
    const T* GetData() const { return items_.get(); }

private:
    std::unique_ptr<T[]> items_;
    uint64_t size_;
};

struct aclIntArray : aclArray<int64_t> {
    using aclArray::aclArray;
};

struct aclFloatArray : aclArray<float> {
    using aclArray::aclArray;
};

struct aclBoolArray : aclArray<bool> {
    using aclArray::aclArray;
};

struct aclTensorList : aclArray<const aclTensor*> {
    using aclArray::aclArray;
};

struct aclScalarList : aclArray<const aclScalar*> {
    using aclArray::aclArray;
};
