#pragma once

#include "../elementwise/work_split.h"

struct AscendstepDropoutDoMaskTiling {
    ascendstep::WorkSplit split;
    float scale;
    uint16_t keepAll;
    uint16_t dropAll;
};
