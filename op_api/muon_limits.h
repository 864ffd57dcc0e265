// The matrices and coefficients that Muon's update takes.
#pragma once

#include <algorithm>
#include <string>

#include "argument_check.h"

namespace ascendstep {

inline void CheckMuonLimits(const ArgumentCheck& check, const TensorArgument& weights, uint64_t coefficients,
                            bool stacked) {
    constexpr uint64_t kMostTriples = 85;
    constexpr int64_t kMaxShortSide = 32768;
    constexpr int64_t kMaxLongSide = int64_t{1} << 30;
    if (coefficients == 0 || coefficients % 3 != 0 || coefficients > 3 * kMostTriples) {
        check.Refuse("coefficients has " + std::to_string(coefficients) + " items, but must have 1 to 85 triples");
    }
    for (size_t i = 0; i < weights.Size(); ++i) {
        const auto& shape = weights[i]->GetViewShape();
        const size_t rank = shape.GetDimNum();
        const size_t rowAxis = stacked && rank > 2 ? rank - 2 : 0;
        const int64_t rows = rank == 0 ? 1 : shape.GetDim(rowAxis);
        int64_t columns = 1;
        for (size_t axis = rowAxis + 1; axis < rank; ++axis) columns *= shape.GetDim(axis);
        if (std::min(rows, columns) <= kMaxShortSide && std::max(rows, columns) <= kMaxLongSide) continue;
        check.Refuse(weights.Name(i) + " has shape " + ShapeText(weights[i]) +
                     ", but a matrix may be at most 32768 by 2^30");
    }
}

}  // namespace ascendstep
