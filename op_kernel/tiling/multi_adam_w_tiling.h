#pragma once

#include "../step/step_tiling.h"

struct AscendstepMultiAdamWTiling {
    ascendstep::StepTiling step;
    float beta1;
    float beta2;
    // From the betas in double precision. In float32, 1 - 0.9999 is wrong in its fourth digit.
    float oneMinusBeta1;
    float oneMinusBeta2;
    float eps;
    uint32_t amsgrad;
};
