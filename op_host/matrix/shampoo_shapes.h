// Reads the shapes of Shampoo's parameters and sides into tiling data.
#pragma once

#include <limits>

#include "matrix/matrix_plan.h"
#include "matrix/shampoo_tiling.h"

namespace ascendstep {

// `grads`, `lefts` and `rights` are indices among the OpDef's inputs.
inline bool ReadShapes(const gert::TilingContext& context, size_t grads, size_t lefts, size_t rights, int64_t blockSize,
                       ShampooShapes& shapes) {
    shapes.tensors = ListLength(context, grads);
    shapes.blockSize = blockSize == 0 ? std::numeric_limits<int64_t>::max() : blockSize;
    if (shapes.tensors > kMaxListLength) return false;
    for (int64_t i = 0; i < shapes.tensors; ++i) {
        const gert::Shape& shape = ItemShape(context, grads, i);
        shapes.rows[i] = shape.GetDimNum() == 0 ? 1 : shape.GetDim(0);
        shapes.columns[i] = shapes.rows[i] == 0 ? 0 : shape.GetShapeSize() / shapes.rows[i];
        shapes.leftIsFull[i] = ItemShape(context, lefts, i).GetDimNum() > 1;
        shapes.rightIsFull[i] = ItemShape(context, rights, i).GetDimNum() > 1;
    }
    return true;
}

inline MatrixNeeds NeedsOf(const ShampooShapes& shapes) {
    constexpr int64_t kElementsPerCore = 16384;
    MatrixNeeds needs;
    int64_t elements = 0;
    for (int64_t i = 0; i < shapes.tensors; ++i) {
        elements += shapes.rows[i] * shapes.columns[i];
        if (!shapes.leftIsFull[i] && !shapes.rightIsFull[i]) continue;
        needs.side = std::max({needs.side, shapes.rows[i], shapes.columns[i]});
    }
    needs.side = std::min(needs.side, shapes.blockSize);
    needs.matrixCores = Pieces(elements, kElementsPerCore);
    return needs;
}

}  // namespace ascendstep
