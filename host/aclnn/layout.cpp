#include "aclnn/layout.h"

#include <cstring>

#include "acl/failure.h"
#include "aclnn/opdev/op_errno.h"
#include "backends/backend.h"

namespace ascendstep {
namespace {

// Small enough that a sum over all axes cannot overflow either.
constexpr int64_t kMaxBytes = int64_t{1} << 56;

int64_t Product(int64_t a, int64_t b) {
    int64_t product = 0;
    if (__builtin_mul_overflow(a, b, &product) || product > kMaxBytes || product < -kMaxBytes) {
        Fail(ACLNN_ERR_PARAM_INVALID, "its shape or strides are too large");
    }
    return product;
}

// Gives the compiler a constant size for the runs that are one element.
void CopyRun(uint8_t* to, const uint8_t* from, int64_t bytes) {
    if (bytes == 4) {
        std::memcpy(to, from, 4);
    } else if (bytes == 2) {
        std::memcpy(to, from, 2);
    } else {
        std::memcpy(to, from, bytes);
    }
}

}  // namespace

Layout::Layout(const aclTensor& tensor) {
    const op::Shape& shape = tensor.GetViewShape();
    const int64_t elementBytes = ge::GetSizeByDataType(tensor.GetDataType());
    if (elementBytes < 0) Fail(ACLNN_ERR_PARAM_INVALID, "its dtype, ", tensor.GetDataType(), ", is not supported");
    for (size_t i = 0; i < shape.GetDimNum(); ++i) {
        if (shape[i] < 0) Fail(ACLNN_ERR_PARAM_INVALID, "its dimension ", i, " is ", shape[i]);
    }
    if (tensor.IsEmpty()) return;
    denseBytes_ = Product(tensor.Numel(), elementBytes);
    endsStorage_ = tensor.GetViewOffset() >= tensor.GetStorageShape().GetShapeSize() - tensor.Numel();
    runBytes_ = spanBytes_ = elementBytes;
    for (size_t i = shape.GetDimNum(); i-- > 0;) {
        if (shape[i] == 1) continue;
        const int64_t strideBytes = Product(tensor.GetViewStrides()[i], elementBytes);
        const int64_t reach = Product(strideBytes, shape[i] - 1);
        spanBytes_ += std::abs(reach);
        bytesBefore_ -= std::min<int64_t>(reach, 0);
        if (axes_.empty() && strideBytes == runBytes_) {
            runBytes_ *= shape[i];
        } else {
            axes_.insert(axes_.begin(), {shape[i], strideBytes});
        }
    }
}

const void* Layout::Lowest(const void* first) const {
    if (!first) Fail(ACLNN_ERR_PARAM_NULLPTR, "its address is null");
    return reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(first) - bytesBefore_);
}

void Layout::Check(int32_t device, const void* first) const {
    if (spanBytes_ > 0) backend::CheckRange(device, Lowest(first), spanBytes_);
}

uint8_t* Layout::Access(int32_t device, const void* first) const {
    return spanBytes_ > 0 ? backend::Access(device, Lowest(first), spanBytes_) + bytesBefore_ : nullptr;
}

template <typename Visit>
void Layout::ForEachRun(size_t axis, int64_t offset, Visit& visit) const {
    if (axis == axes_.size()) return visit(offset);
    const auto [size, strideBytes] = axes_[axis];
    if (axis + 1 == axes_.size()) {
        for (int64_t i = 0; i < size; ++i) visit(offset + i * strideBytes);
    } else {
        for (int64_t i = 0; i < size; ++i) ForEachRun(axis + 1, offset + i * strideBytes, visit);
    }
}

void Layout::Gather(const uint8_t* first, uint8_t* dense) const {
    auto visit = [&](int64_t offset) {
        CopyRun(dense, first + offset, runBytes_);
        dense += runBytes_;
    };
    if (denseBytes_ > 0) ForEachRun(0, 0, visit);
}

void Layout::Scatter(const uint8_t* dense, uint8_t* first) const {
    auto visit = [&](int64_t offset) {
        CopyRun(first + offset, dense, runBytes_);
        dense += runBytes_;
    };
    if (denseBytes_ > 0) ForEachRun(0, 0, visit);
}

}  // namespace ascendstep
