#pragma once

#include "../step/step_tiling.h"

struct AscendstepShampooPrepareTiling {
    int64_t tensors;
    int64_t initialRefreshes;
    int64_t refreshEvery;
    ascendstep::GivenControls controls;
    uint32_t adam;
    uint32_t maximize;
    float normEps;
    float largestNorm;
};
