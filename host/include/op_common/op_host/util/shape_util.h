// Shapes that graph mode does not know yet. In an aclnn call every shape is known.
#pragma once

#include "exe_graph/runtime/shape.h"
#include "graph/types.h"

namespace Ops::Base {

inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }

inline void SetUnknownShape(int64_t rank, gert::Shape& shape) {
    shape.SetScalar();
    for (int64_t i = 0; i < rank; ++i) shape.AppendDim(ge::UNKNOWN_DIM);
}

inline bool IsUnknownShape(const gert::Shape& shape) {
    for (size_t i = 0; i < shape.GetDimNum(); ++i) {
        if (shape[i] == ge::UNKNOWN_DIM) return true;
    }
    return false;
}

// A scalar has the one axis 0.
template <typename Rank, typename Axis>
bool CheckAxisBounds(const Rank rank, const Axis axis) {
    const auto count = static_cast<int64_t>(rank), index = static_cast<int64_t>(axis);
    return index == 0 || (-count <= index && index < count);
}

}  // namespace Ops::Base
