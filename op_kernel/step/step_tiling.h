// The tiling data that the multi-tensor optimizers share.
#pragma once

#include "../elementwise/work_split.h"

namespace ascendstep {

// Which optional tensors a launch has. A kernel cannot tell from its arguments.
struct GivenControls {
    uint32_t hasSums;
    uint32_t hasGradScale;
    uint32_t hasFoundInf;
    float maxGradNorm;
};

struct StepTiling {
    ListSplit split;
    GivenControls controls;
    uint32_t maximize;
    float weightDecay;
};

}  // namespace ascendstep
