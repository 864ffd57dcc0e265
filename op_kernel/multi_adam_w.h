#pragma once

#include "generated/multi_adam_w_arguments.h"
#include "step/adam_w_arithmetic.h"
#include "step/adam_w_options.h"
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
