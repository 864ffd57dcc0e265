#pragma once

#include "../elementwise/work_split.h"

struct AscendstepShampooSmoothTiling {
    ascendstep::ListSplit split;
    uint32_t hasSquares;
    uint32_t hasSkip;
};
