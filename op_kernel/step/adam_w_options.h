// Reads the parameters of the spec's group `adam_w`, and works out the coefficients of a step from them.
#pragma once

#include "adam_w_arithmetic.h"
#include "optimizer_step.h"

namespace ascendstep {

// 1 - beta^t by repeated squaring, as the scalar unit has no pow. Working on the distances from 1 loses no digits:
// if a = 1 - x and b = 1 - y, then 1 - xy = a + b (1 - a).
__aicore__ inline float BiasCorrection(float oneMinusBeta, int32_t t) {
    float result = 0.0f;
    for (float square = oneMinusBeta; t > 0; t /= 2) {
        if (t % 2 != 0) result += square * (1.0f - result);
        square *= 2.0f - square;
    }
    return result;
}

struct AdamWOptions {
    float beta1;
    float beta2;
    float oneMinusBeta1;
    float oneMinusBeta2;
    float eps;
    float weightDecay;
};

template <typename Tiling>
__aicore__ inline AdamWOptions ReadOptions(GM_ADDR options, const Tiling& tiling) {
    if (tiling.hasOptions == 0) {
        return {tiling.beta1, tiling.beta2, tiling.oneMinusBeta1, tiling.oneMinusBeta2, tiling.eps, tiling.weightDecay};
    }
    return {ReadFloat(options, 0), ReadFloat(options, 1), ReadFloat(options, 2),
            ReadFloat(options, 3), ReadFloat(options, 4), ReadFloat(options, 5)};
}

// A float32 count stops at 2^24. The bound also keeps a NaN out of the cast.
__aicore__ inline int32_t WholeSteps(float steps) { return static_cast<int32_t>(Smaller(steps, 0x1p24f)); }

__aicore__ inline AdamWCoefficients CoefficientsAfter(float stepsTaken, float lr, const AdamWOptions& options) {
    const int32_t t = WholeSteps(stepsTaken) + 1;
    AdamWCoefficients c;
    c.beta1 = options.beta1;
    c.beta2 = options.beta2;
    c.gradientToM = options.oneMinusBeta1;
    c.squareToV = options.oneMinusBeta2;
    c.weightKept = 1.0f - lr * options.weightDecay;
    c.stepSize = -lr / BiasCorrection(options.oneMinusBeta1, t);
    c.vCorrection = 1.0f / sqrt(BiasCorrection(options.oneMinusBeta2, t));
    c.eps = options.eps;
    return c;
}

}  // namespace ascendstep
