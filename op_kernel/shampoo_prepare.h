#pragma once

#include "elementwise/scalar_writer.h"
#include "generated/shampoo_prepare_arguments.h"
#include "step/step_controls.h"

namespace ascendstep {

// Returns 1 + beta + ... + beta^(terms - 1) by repeated doubling, as the scalar unit has no pow. If x and y are such
// totals of a and b terms, that of a + b terms is x + y beta^a, and beta^a = 1 - (1 - beta) x.
__aicore__ inline float TotalOfPowers(float beta, int64_t terms) {
    const float rest = 1.0f - beta;
    float total = 0.0f;
    for (float doubled = 1.0f; terms > 0; terms /= 2) {
        if (terms % 2 != 0) total += doubled * (1.0f - rest * total);
        doubled *= 2.0f - rest * doubled;
    }
    return total;
}

// One core reads and writes all of a parameter's numbers, so the cores never meet.
class Preparation {
public:
    __aicore__ inline Preparation(AscendC::TPipe& pipe, const ShampooPrepareArguments& arguments,
                                  const ShampooPrepareTiling& tiling)
        : arguments_(arguments), tiling_(tiling), writer_(pipe) {}

    __aicore__ inline void Run() {
        const GradientControl control = ReadGradientControl(arguments_, tiling_, tiling_.normEps);
        const bool skips = control.skip || NormIsTooLarge();
        if (AscendC::GetBlockIdx() == 0) {
            writer_.Write(arguments_.skip.out, skips ? 1.0f : 0.0f);
            if (!skips) writer_.Write(arguments_.scale.out, tiling_.maximize != 0 ? -control.factor : control.factor);
        }
        if (skips) return;
        for (int64_t index = AscendC::GetBlockIdx(); index < tiling_.tensors; index += AscendC::GetBlockNum()) {
            WriteNumbers(index, CountStep(ListItem(arguments_.steps.out, index)));
        }
    }

private:
    __aicore__ inline bool NormIsTooLarge() const {
        if (tiling_.hasSums == 0) return false;
        const float gradScale = tiling_.hasGradScale != 0 ? ReadScalar<float>(arguments_.gradScale) : 1.0f;
        return ReadSumOfSquares(arguments_.sums).Root() / gradScale > tiling_.largestNorm;
    }

    // Returns the new count.
    __aicore__ inline int64_t CountStep(GM_ADDR address) {
        AscendC::GlobalTensor<int64_t> taken;
        taken.SetGlobalBuffer(reinterpret_cast<__gm__ int64_t*>(address), 1);
        const int64_t step = taken.GetValue(0) + 1;
        writer_.Write(address, step);
        return step;
    }

    __aicore__ inline void WriteNumbers(int64_t index, int64_t step) {
        const float lr = ReadScalar<float>(ListItem(arguments_.lrs, index));
        const float momentum = ReadScalar<float>(ListItem(arguments_.momenta, index));
        const float weightDecay = ReadScalar<float>(ListItem(arguments_.weightDecays, index));
        const float beta2 = ReadScalar<float>(arguments_.graftBeta2);
        const float decay = ReadScalar<float>(arguments_.statisticsDecay);

        const float correction = tiling_.adam != 0 ? (1.0f - momentum) * TotalOfPowers(momentum, step) : 1.0f;
        const float statisticScale = decay == 1.0f ? 1.0f : 1.0f / TotalOfPowers(decay, step);
        const bool isDue = step <= tiling_.initialRefreshes || step % tiling_.refreshEvery == 0;
        writer_.Write(ListItem(arguments_.stepSizes.out, index), lr / correction);
        writer_.Write(ListItem(arguments_.decays.out, index), lr * weightDecay);
        writer_.Write(ListItem(arguments_.squareRates.out, index), 1.0f / TotalOfPowers(beta2, step));
        writer_.Write(ListItem(arguments_.statisticScales.out, index), statisticScale);
        writer_.Write(ListItem(arguments_.due.out, index), isDue ? 1.0f : 0.0f);
    }

    const ShampooPrepareArguments& arguments_;
    const ShampooPrepareTiling& tiling_;
    ScalarWriter writer_;
};

__aicore__ inline void ShampooPrepare(const ShampooPrepareArguments& arguments, const ShampooPrepareTiling& tiling) {
    AscendC::TPipe pipe;
    Preparation(pipe, arguments, tiling).Run();
}

}  // namespace ascendstep
