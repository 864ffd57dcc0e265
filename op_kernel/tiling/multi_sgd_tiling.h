#pragma once

#include "../step/step_tiling.h"

struct AscendstepMultiSgdTiling {
    ascendstep::StepTiling step;
    uint32_t hasMomentum;
    float momentum;
    float oneMinusDampening;
    uint32_t nesterov;
};
