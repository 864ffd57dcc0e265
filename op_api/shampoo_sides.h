// The shapes that Shampoo's statistics and roots may have.
#pragma once

#include <algorithm>
#include <string>

#include "argument_check.h"

namespace ascendstep {

constexpr int64_t kMaxFullSide = 8192;
// A copy holds the gap between two rows as 32 bits of bytes.
constexpr int64_t kMaxColumns = int64_t{1} << 30;

inline int64_t BlocksAlong(int64_t length, int64_t width) { return length == 0 ? 1 : (length - 1) / width + 1; }

inline bool HasShape(const aclTensor* tensor, std::initializer_list<int64_t> lengths) {
    const auto& shape = tensor->GetViewShape();
    size_t axis = 0;
    return shape.GetDimNum() == lengths.size() &&
           std::all_of(lengths.begin(), lengths.end(), [&](int64_t length) { return shape.GetDim(axis++) == length; });
}

inline void CheckFullSide(const ArgumentCheck& check, const TensorArgument& sides, size_t index, int64_t width) {
    if (width <= kMaxFullSide) return;
    check.Refuse(sides.Name(index) + " has matrices of " + std::to_string(width) + " rows, but may have at most " +
                 std::to_string(kMaxFullSide));
}

// `count` blocks lie across the side, which is `length` long.
inline void CheckSide(const ArgumentCheck& check, const TensorArgument& sides, size_t index, int64_t count,
                      int64_t length, int64_t blockSize) {
    const aclTensor* side = sides[index];
    const int64_t width = std::min(length, blockSize);
    const bool isOneMatrix = count == 1 && width == length;
    if (HasShape(side, {count * length})) return;
    if (HasShape(side, {count, length, width}) || (isOneMatrix && HasShape(side, {length, width}))) {
        return CheckFullSide(check, sides, index, width);
    }
    const std::string stacks = isOneMatrix ? "" : std::to_string(count) + ", ";
    check.Refuse(sides.Name(index) + " has shape " + ShapeText(side) + ", but must have shape [" + stacks +
                 std::to_string(length) + ", " + std::to_string(width) + "], or [" + std::to_string(count * length) +
                 "] for a diagonal");
}

inline void CheckSides(const ArgumentCheck& check, const TensorArgument& grads, const TensorArgument& lefts,
                       const TensorArgument& rights, int64_t blockSize) {
    if (blockSize == 0) blockSize = INT64_MAX;
    for (size_t i = 0; i < grads.Size(); ++i) {
        const auto& shape = grads[i]->GetViewShape();
        const int64_t rows = shape.GetDimNum() == 0 ? 1 : shape.GetDim(0);
        int64_t columns = 1;
        for (size_t axis = 1; axis < shape.GetDimNum(); ++axis) columns *= shape.GetDim(axis);
        if (rows > 1 && columns > kMaxColumns) {
            check.Refuse(grads.Name(i) + " has shape " + ShapeText(grads[i]) +
                         ", but may have at most 2^30 elements for each index of its first dimension");
        }
        CheckSide(check, lefts, i, BlocksAlong(columns, blockSize), rows, blockSize);
        CheckSide(check, rights, i, BlocksAlong(rows, blockSize), columns, blockSize);
    }
}

inline void CheckRidges(const ArgumentCheck& check, const TensorArgument& statistics, const TensorArgument& ridges) {
    for (size_t i = 0; i < statistics.Size(); ++i) {
        const auto& shape = statistics[i]->GetViewShape();
        const size_t rank = shape.GetDimNum();
        int64_t matrices = 1;
        if (rank != 1) {
            const int64_t length = rank < 2 ? 0 : shape.GetDim(rank - 2);
            const int64_t width = rank < 2 ? 0 : shape.GetDim(rank - 1);
            if (rank == 3 ? width > length || (width == 0 && length != 0) : rank != 2 || width != length) {
                check.Refuse(statistics.Name(i) + " has shape " + ShapeText(statistics[i]) +
                             ", but must be [n], [n, n], or [count, n, width] with a width from 1 to n");
            }
            CheckFullSide(check, statistics, i, width);
            if (rank == 3) matrices = shape.GetDim(0) * BlocksAlong(length, width);
        }
        if (ElementsOf(ridges[i]) == matrices) continue;
        check.Refuse(ridges.Name(i) + " has " + std::to_string(ElementsOf(ridges[i])) + " elements, but must have " +
                     std::to_string(matrices) + ", one for each matrix of " + statistics.Name(i));
    }
}

}  // namespace ascendstep
