#pragma once

#include "../elementwise/work_split.h"

struct AscendstepApplyAdamWTiling {
    ascendstep::WorkSplit split;
    uint32_t amsgrad;
    uint32_t maximize;
};
