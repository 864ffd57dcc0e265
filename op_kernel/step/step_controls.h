// What an optimizer reads on the device before it starts: whether to skip the step, and what to multiply gradients by.
#pragma once

#include "step_tiling.h"
#include "sum_of_squares.h"

namespace ascendstep {

struct GradientControl {
    bool skip;
    float factor;
};

// `given` says which of the three optional tensors are there.
__aicore__ inline GradientControl ReadGradientControl(const GivenControls& given, GM_ADDR sums, GM_ADDR gradScale,
                                                      GM_ADDR foundInf) {
    constexpr GradientControl kSkip{true, 0.0f};
    if (given.hasFoundInf != 0 && ReadScalar<float>(foundInf) != 0.0f) return kSkip;
    const float unscale = given.hasGradScale != 0 ? 1.0f / ReadScalar<float>(gradScale) : 1.0f;
    if (given.hasSums == 0) return {false, unscale};

    const SumOfSquares squares = ReadSumOfSquares(sums);
    if (!squares.IsFinite()) return kSkip;
    // As in torch.nn.utils.clip_grad_norm_.
    const float paddedNorm = squares.Root() * unscale + 1e-6f;
    return {false, paddedNorm > given.maxGradNorm ? given.maxGradNorm / paddedNorm * unscale : unscale};
}

}  // namespace ascendstep
