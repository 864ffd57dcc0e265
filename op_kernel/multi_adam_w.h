#pragma once

#include "generated/multi_adam_w_arguments.h"
#include "step/adam_w_arithmetic.h"
#include "step/optimizer_step.h"

namespace ascendstep {

struct AdamWRule {
    __aicore__ inline void operator()(Tile& tile, const Floats& weight, const Floats& grad, const Floats& m,
                                      const Floats& v) const {
        AdamWStep<false>(tile, coefficients, weight, m, v, v, grad);
    }

    __aicore__ inline void operator()(Tile& tile, const Floats& weight, const Floats& grad, const Floats& m,
                                      const Floats& v, const Floats& vMax) const {
        AdamWStep<true>(tile, coefficients, weight, m, v, vMax, grad);
    }

    AdamWCoefficients coefficients;
};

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

__aicore__ inline AdamWOptions ReadOptions(GM_ADDR options, const MultiAdamWTiling& tiling) {
    if (tiling.hasOptions == 0) {
        return {tiling.beta1, tiling.beta2, tiling.oneMinusBeta1, tiling.oneMinusBeta2, tiling.eps, tiling.weightDecay};
    }
    return {ReadFloat(options, 0), ReadFloat(options, 1), ReadFloat(options, 2),
            ReadFloat(options, 3), ReadFloat(options, 4), ReadFloat(options, 5)};
}

__aicore__ inline AdamWCoefficients CoefficientsAfter(float stepsTaken, float lr, const AdamWOptions& options) {
    // A float32 count stops at 2^24. The bound also keeps a NaN out of the cast.
    const int32_t t = static_cast<int32_t>(Smaller(stepsTaken, 0x1p24f)) + 1;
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

template <typename T>
__aicore__ inline void MultiAdamW(const MultiAdamWArguments& arguments, const MultiAdamWTiling& tiling) {
    AscendC::TPipe pipe;
    OptimizerStep<T> step(pipe, arguments, tiling);
    const float lr = ReadScalar<float>(arguments.lr);
    const AdamWOptions options = ReadOptions(arguments.options, tiling);
    // Most tensors have taken as many steps as the one before.
    float taken = 0.0f;
    AdamWRule rule{CoefficientsAfter(taken, lr, options)};
    while (step.Next()) {
        if (step.StepsTaken() != taken) {
            taken = step.StepsTaken();
            rule.coefficients = CoefficientsAfter(taken, lr, options);
        }
        if (tiling.amsgrad != 0) {
            step.Apply(rule, arguments.expAvgs, arguments.expAvgSqs, arguments.maxExpAvgSqs);
        } else {
            step.Apply(rule, arguments.expAvgs, arguments.expAvgSqs);
        }
    }
    step.Finish();
}

}  // namespace ascendstep
