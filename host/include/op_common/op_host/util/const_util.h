// Reads an integer input whose values are on the host.
#pragma once

#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/tiling_context.h"
#include "op_common/log/log.h"

namespace Ops::Base {

// False unless the tensor holds integers of 32 or 64 bits, on the host.
__attribute__((visibility("default"))) bool ReadIntegers(const gert::Tensor* tensor, std::vector<int64_t>& values);

template <typename T>
bool GetConstInt(const gert::ExtendedKernelContext* context, int64_t index, T& value) {
    std::vector<int64_t> values;
    if (!ReadIntegers(context->GetInputTensor(index), values) || values.empty()) return false;
    value = static_cast<T>(values[0]);
    return true;
}

// The tensor's own dtype says how to read it, so T is not needed.
template <typename T>
bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape) {
    std::vector<int64_t> values;
    if (!ReadIntegers(tensor, values)) return false;
    shape.SetScalar();
    for (int64_t value : values) shape.AppendDim(value);
    return true;
}

inline bool GetConstIntToShape(const gert::ExtendedKernelContext* context, int64_t index, gert::Shape& shape) {
    return GetValueToShape<int64_t>(context->GetInputTensor(index), shape);
}

}  // namespace Ops::Base
