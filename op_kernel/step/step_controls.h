// What an optimizer reads on the device before it starts: whether to skip the step, and what to multiply gradients by.
#pragma once

#include "step_tiling.h"
#include "sum_of_squares.h"

namespace ascendstep {

struct GradientControl {
    bool skip;
    float factor;
};

// An optional flag that was not given counts as 0.
__aicore__ inline bool FlagIsSet(uint32_t isGiven, GM_ADDR flag) {
    return isGiven != 0 && ReadScalar<float>(flag) != 0.0f;
}

// `given` says which of the three optional tensors are there. The default `normEps` is that of
// torch.nn.utils.clip_grad_norm_.
__aicore__ inline GradientControl ReadGradientControl(const GivenControls& given, GM_ADDR sums, GM_ADDR gradScale,
                                                      GM_ADDR foundInf, float normEps = 1e-6f) {
    constexpr GradientControl kSkip{true, 0.0f};
    if (FlagIsSet(given.hasFoundInf, foundInf)) return kSkip;
    const float unscale = given.hasGradScale != 0 ? 1.0f / ReadScalar<float>(gradScale) : 1.0f;
    if (given.hasSums == 0) return {false, unscale};

    const SumOfSquares squares = ReadSumOfSquares(sums);
    if (!squares.IsFinite()) return kSkip;
    const float paddedNorm = squares.Root() * unscale + normEps;
    return {false, paddedNorm > given.maxGradNorm ? given.maxGradNorm / paddedNorm * unscale : unscale};
}

}  // namespace ascendstep
