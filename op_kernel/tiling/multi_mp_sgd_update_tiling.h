#pragma once

#include "../elementwise/work_split.h"

struct AscendstepMultiMpSgdUpdateTiling {
    ascendstep::ListSplit split;
    uint32_t hasMomentum;
    float momentum;
    float rescaleGrad;
    float clipGradient;
    float lrs[ascendstep::kMaxListLength];
    float wds[ascendstep::kMaxListLength];
};
