#include "elementwise/scalar_writer.h"
#include "kernel_operator.h"
#include "step/step_controls.h"
#include "tiling/shampoo_prepare_tiling.h"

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

struct PrepareArguments {
    GM_ADDR stepSizes;
    GM_ADDR decays;
    GM_ADDR squareRates;
    GM_ADDR statisticScales;
    GM_ADDR due;
    GM_ADDR steps;
    GM_ADDR scale;
    GM_ADDR skip;
    GM_ADDR lrs;
    GM_ADDR momenta;
    GM_ADDR weightDecays;
    GM_ADDR graftBeta2;
    GM_ADDR statisticsDecay;
    GM_ADDR sums;
    GM_ADDR gradScale;
    GM_ADDR foundInf;
};

// One core reads and writes all of a parameter's numbers, so the cores never meet.
class Preparation {
public:
    __aicore__ inline Preparation(AscendC::TPipe& pipe, const PrepareArguments& arguments,
                                  const AscendstepShampooPrepareTiling& tiling)
        : arguments_(arguments), tiling_(tiling), writer_(pipe) {}

    __aicore__ inline void Run() {
        const GradientControl control = ReadGradientControl(tiling_.controls, arguments_.sums, arguments_.gradScale,
                                                            arguments_.foundInf, tiling_.normEps);
        const bool skips = control.skip || NormIsTooLarge();
        if (AscendC::GetBlockIdx() == 0) {
            writer_.Write(arguments_.skip, skips ? 1.0f : 0.0f);
            if (!skips) writer_.Write(arguments_.scale, tiling_.maximize != 0 ? -control.factor : control.factor);
        }
        if (skips) return;
        for (int64_t index = AscendC::GetBlockIdx(); index < tiling_.tensors; index += AscendC::GetBlockNum()) {
            WriteNumbers(index, CountStep(ListItem(arguments_.steps, index)));
        }
    }

private:
    __aicore__ inline bool NormIsTooLarge() const {
        if (tiling_.controls.hasSums == 0) return false;
        const float gradScale = tiling_.controls.hasGradScale != 0 ? ReadScalar<float>(arguments_.gradScale) : 1.0f;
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
        writer_.Write(ListItem(arguments_.stepSizes, index), lr / correction);
        writer_.Write(ListItem(arguments_.decays, index), lr * weightDecay);
        writer_.Write(ListItem(arguments_.squareRates, index), 1.0f / TotalOfPowers(beta2, step));
        writer_.Write(ListItem(arguments_.statisticScales, index), statisticScale);
        writer_.Write(ListItem(arguments_.due, index), isDue ? 1.0f : 0.0f);
    }

    const PrepareArguments& arguments_;
    const AscendstepShampooPrepareTiling& tiling_;
    ScalarWriter writer_;
};

}  // namespace ascendstep

// A tensor that is updated in place comes twice, at one address, and only the output is used.
extern "C" __global__ __aicore__ void ascendstep_shampoo_prepare(
    GM_ADDR stepSizesIn, GM_ADDR decaysIn, GM_ADDR squareRatesIn, GM_ADDR statisticScalesIn, GM_ADDR dueIn,
    GM_ADDR stepsIn, GM_ADDR scaleIn, GM_ADDR skipIn, GM_ADDR lrs, GM_ADDR momenta, GM_ADDR weightDecays,
    GM_ADDR graftBeta2, GM_ADDR statisticsDecay, GM_ADDR sums, GM_ADDR gradScale, GM_ADDR foundInf, GM_ADDR stepSizes,
    GM_ADDR decays, GM_ADDR squareRates, GM_ADDR statisticScales, GM_ADDR due, GM_ADDR steps, GM_ADDR scale,
    GM_ADDR skip, GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(AscendstepShampooPrepareTiling);
    GET_TILING_DATA(tilingData, tiling);
    (void)stepSizesIn, (void)decaysIn, (void)squareRatesIn, (void)statisticScalesIn, (void)dueIn, (void)stepsIn;
    (void)scaleIn, (void)skipIn, (void)workspace;
    const ascendstep::PrepareArguments arguments{
        stepSizes, decays,       squareRates, statisticScales, due,  steps,     scale,   skip, lrs,
        momenta,   weightDecays, graftBeta2,  statisticsDecay, sums, gradScale, foundInf};
    AscendC::TPipe pipe;
    ascendstep::Preparation(pipe, arguments, tilingData).Run();
}
