// One AdamW step on a tile, in float32.
#pragma once

#include "../elementwise/tile.h"

namespace ascendstep {

// Everything that is the same for all elements, worked out once on the scalar unit.
struct AdamWCoefficients {
    float beta1;
    float beta2;
    float gradientToM;  // 1 - beta1, negated to maximize
    float squareToV;    // 1 - beta2
    float weightKept;   // 1 - lr * weightDecay
    float stepSize;     // -lr / (1 - beta1^t)
    float vCorrection;  // 1 / sqrt(1 - beta2^t)
    float eps;
};

// Takes one scratch vector, and overwrites `grad`. `vMax` is used only with AMSGRAD, which raises it to `v`.
template <bool AMSGRAD>
__aicore__ inline void AdamWStep(Tile& tile, const AdamWCoefficients& c, const Floats& weight, const Floats& m,
                                 const Floats& v, const Floats& vMax, const Floats& grad) {
    using namespace AscendC;
    const uint32_t n = tile.count;
    const Floats step = tile.Scratch<float>();

    Muls(weight, weight, c.weightKept, n);
    Muls(m, m, c.beta1, n);
    Muls(v, v, c.beta2, n);
    Muls(step, grad, c.gradientToM, n);
    VectorBarrier();
    Add(m, m, step, n);
    VectorBarrier();
    Muls(step, grad, c.squareToV, n);
    VectorBarrier();
    Mul(step, step, grad, n);
    VectorBarrier();
    Add(v, v, step, n);
    VectorBarrier();
    if constexpr (AMSGRAD) {
        Max(vMax, vMax, v, n);
        VectorBarrier();
    }
    // A second scratch vector would shorten every tile, and so every copy.
    const Floats& spread = grad;
    Muls(step, m, c.stepSize, n);
    // Rsqrt would save the division, but is good to only about three digits.
    Sqrt(spread, AMSGRAD ? vMax : v, n);
    VectorBarrier();
    // The correction follows the root, as in PyTorch, because a corrected v can overflow where v does not.
    Muls(spread, spread, c.vCorrection, n);
    VectorBarrier();
    Adds(spread, spread, c.eps, n);
    VectorBarrier();
    Div(step, step, spread, n);
    VectorBarrier();
    Add(weight, weight, step, n);
}

}  // namespace ascendstep
