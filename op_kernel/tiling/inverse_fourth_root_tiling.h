#pragma once

#include "../elementwise/work_split.h"
#include "../matrix/matrix_tiling.h"

// A tensor is `counts` stacks of `sides` rows, each cut into matrices of `widths` rows. A diagonal has width 0.
struct AscendstepInverseFourthRootTiling {
    ascendstep::MatrixTiling matrix;
    int64_t tensors;
    int64_t counts[ascendstep::kMaxListLength];
    int64_t sides[ascendstep::kMaxListLength];
    int32_t widths[ascendstep::kMaxListLength];
    uint32_t hasDue;
    uint32_t hasSkip;
    float eps;
    uint32_t reserved;
};
