// The tiling data that Shampoo's matrix operators share.
#pragma once

#include "../elementwise/work_split.h"
#include "matrix_tiling.h"

namespace ascendstep {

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
