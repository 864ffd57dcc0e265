// The tiling data of Shampoo's operators.
#pragma once

#include "../elementwise/work_split.h"
#include "../matrix/matrix_tiling.h"

namespace ascendstep {

// A task covers at most this many rows of its result, and this many columns unless a full side needs them all.
constexpr int64_t kTaskRows = 256;
constexpr int64_t kTaskColumns = 1024;

// Each tensor as first dimension x rest, and whether its sides keep full matrices or diagonals.
struct ShampooShapes {
    int64_t tensors;
    int64_t blockSize;
    int64_t rows[kMaxListLength];
    int64_t columns[kMaxListLength];
    uint8_t leftIsFull[kMaxListLength];
    uint8_t rightIsFull[kMaxListLength];
};

}  // namespace ascendstep

struct AscendstepShampooStatisticsTiling {
    ascendstep::MatrixTiling matrix;
    ascendstep::ShampooShapes shapes;
    uint32_t hasSkip;
    uint32_t reserved;
};

struct AscendstepShampooUpdateTiling {
    ascendstep::MatrixTiling matrix;
    ascendstep::ShampooShapes shapes;
    // The floats in each of a worker's two intermediate products.
    int64_t productFloats;
    uint32_t grafts;
    uint32_t hasSquares;
    uint32_t hasSkip;
    float graftEps;
};
