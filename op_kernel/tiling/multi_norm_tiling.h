#pragma once

#include "../elementwise/work_split.h"

struct AscendstepMultiNormTiling {
    ascendstep::ListSplit split;
    uint32_t accumulate;
};
