// What an optimizer reads on the device before it starts: whether to skip the step, and what to multiply gradients by.
#pragma once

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

// Reads the parameters of the spec's group `controls`. The default `normEps` is that of torch.nn.utils.clip_grad_norm_.
template <typename Arguments, typename Tiling>
__aicore__ inline GradientControl ReadGradientControl(const Arguments& arguments, const Tiling& tiling,
                                                      float normEps = 1e-6f) {
    constexpr GradientControl kSkip{true, 0.0f};
    if (FlagIsSet(tiling.hasFoundInf, arguments.foundInf)) return kSkip;
    const float unscale = tiling.hasGradScale != 0 ? 1.0f / ReadScalar<float>(arguments.gradScale) : 1.0f;
    if (tiling.hasSums == 0) return {false, unscale};

    const SumOfSquares squares = ReadSumOfSquares(arguments.sums);
    if (!squares.IsFinite()) return kSkip;
    const float paddedNorm = squares.Root() * unscale + normEps;
    return {false, paddedNorm > tiling.maxGradNorm ? tiling.maxGradNorm / paddedNorm * unscale : unscale};
}

}  // namespace ascendstep
