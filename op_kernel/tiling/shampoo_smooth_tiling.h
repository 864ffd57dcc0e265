#pragma once

#include "../elementwise/work_split.h"

struct AscendstepShampooSmoothTiling {
    ascendstep::ListSplit split;
    uint32_t hasSquares;
    float scale;
    float momenta[ascendstep::kMaxListLength];
    float squareRates[ascendstep::kMaxListLength];
};
