#pragma once

#include "generated/multi_compact_adam_w_arguments.h"
#include "step/adam_w_options.h"
#include "step/compact_state.h"
#include "step/optimizer_step.h"

namespace ascendstep {

// The vector unit is what limits this kernel, so every constant factor is folded into another.
template <typename T, typename G>
class CompactAdamWArithmetic {
public:
    __aicore__ inline CompactAdamWArithmetic(const AdamWCoefficients& c, float gradientFactor, const Dither& dither,
                                             int32_t stepsTaken)
        : beta1_(c.beta1),
          beta2_(c.beta2),
          gradientToM_(gradientFactor * c.gradientToM),
          gradientToRoot_(gradientFactor * sqrt(c.squareToV)),
          weightKept_(c.weightKept),
          stepSize_(c.stepSize / c.vCorrection),
          eps_(c.eps / c.vCorrection),
          dither_(dither),
          stepsTaken_(stepsTaken) {}

    // Only a 16-bit weight has a residual.
    template <typename... Residual>
    __aicore__ inline void operator()(Tile& tile, const AscendC::LocalTensor<T>& weight,
                                      const AscendC::LocalTensor<G>& grad, const SignedBytes& ratioBytes,
                                      const Bytes& rootBytes, const Floats& ratioUnit, const Floats& rootLow,
                                      const Words& rootUnit, const Residual&... residual) const {
        const CompactMoments moments{ratioBytes, rootBytes, ratioUnit, rootLow, rootUnit};
        const Floats m = tile.Scratch<float>(Banks::kEven);
        const Floats root = tile.Scratch<float>(Banks::kEven);
        const Floats spare = tile.Scratch<float>(Banks::kOdd);
        const Floats master =
            kIsFloat32<T> ? weight.template ReinterpretCast<float>() : tile.Scratch<float>(Banks::kEven);

        if constexpr (!kIsFloat32<T>) ExpandMaster(tile, weight, residual..., master, spare, root);
        ExpandMoments(tile, ByteUnit(tile, spare), moments, beta1_, m, root);
        AddGradient(tile, grad, m, root, spare);
        MoveWeight(tile, master, m, root, spare);
        ForgetOverflows(tile, m, root, spare);

        // The gradient has been used, and another scratch vector would shorten every tile.
        const ByteUnit unit(tile, grad);
        const Floats& dither = spare;
        dither_.Make(tile, unit, dither, stepsTaken_);
        CompressMoments(tile, unit, moments, m, root, dither);
        if constexpr (!kIsFloat32<T>) CompressMaster(tile, unit, weight, residual..., master, dither, root);
    }

private:
    // `m` has decayed already.
    __aicore__ inline void AddGradient(const Tile& tile, const AscendC::LocalTensor<G>& grad, const Floats& m,
                                       const Floats& root, const Floats& v) const {
        using namespace AscendC;
        const uint32_t n = tile.count;
        const Floats wide = kIsFloat32<G> ? grad.template ReinterpretCast<float>() : v;
        if constexpr (!kIsFloat32<G>) Cast(wide, grad, RoundMode::CAST_NONE, n);
        Mul(root, root, root, n);
        VectorBarrier();
        Axpy(m, wide, gradientToM_, n);
        VectorBarrier();
        Muls(v, wide, gradientToRoot_, n);
        VectorBarrier();
        Mul(v, v, v, n);
        VectorBarrier();
        Axpy(v, root, beta2_, n);
        VectorBarrier();
        Sqrt(root, v, n);
        VectorBarrier();
    }

    __aicore__ inline void MoveWeight(const Tile& tile, const Floats& master, const Floats& m, const Floats& root,
                                      const Floats& direction) const {
        using namespace AscendC;
        const uint32_t n = tile.count;
        Muls(master, master, weightKept_, n);
        Adds(direction, root, eps_, n);
        VectorBarrier();
        Div(direction, m, direction, n);
        VectorBarrier();
        Axpy(master, direction, stepSize_, n);
        VectorBarrier();
    }

    float beta1_;
    float beta2_;
    float gradientToM_;
    float gradientToRoot_;
    float weightKept_;
    float stepSize_;
    float eps_;
    Dither dither_;
    int32_t stepsTaken_;
};

// Updates this core's part of the tensor that `step` is at.
template <typename T, typename G>
__aicore__ inline void UpdateCompactly(StepWalk& step, const MultiCompactAdamWArguments& arguments,
                                       const AdamWCoefficients& coefficients, const Dither& dither,
                                       int32_t stepsTaken) {
    const CompactAdamWArithmetic<T, G> arithmetic(coefficients, step.GradientFactor(), dither, stepsTaken);
    const ListWalk& walk = step.Position();
    const auto weight = arguments.weights.At<T>(walk);
    const auto grad = Read<G>(walk.TensorOf(arguments.grads));
    const auto ratio = arguments.ratios.At<int8_t>(walk);
    const auto root = arguments.roots.At<uint8_t>(walk);
    const auto ratioUnit = arguments.ratioUnits.At<PerGroup<float>>(walk);
    const auto rootLow = arguments.rootLows.At<PerGroup<float>>(walk);
    const auto rootUnit = arguments.rootUnits.At<PerGroup<int32_t>>(walk);
    if constexpr (kIsFloat32<T>) {
        step.Pipeline().RunInGroups(arithmetic, walk.Part(), weight, grad, ratio, root, ratioUnit, rootLow, rootUnit);
    } else {
        step.Pipeline().RunInGroups(arithmetic, walk.Part(), weight, grad, ratio, root, ratioUnit, rootLow, rootUnit,
                                    arguments.residuals.At<int8_t>(walk));
    }
}

template <typename T>
__aicore__ inline void MultiCompactAdamW(const MultiCompactAdamWArguments& arguments,
                                         const MultiCompactAdamWTiling& tiling) {
    AscendC::TPipe pipe;
    StepWalk step(pipe, arguments, tiling);
    const Dither dither(pipe, tiling.firstElement);
    const float lr = ReadScalar<float>(arguments.lr);
    const AdamWOptions options = ReadOptions(arguments.options, tiling);
    while (step.Next()) {
        const float taken = step.StepsTaken();
        const AdamWCoefficients coefficients = CoefficientsAfter(taken, lr, options);
        if (tiling.gradsInFloat32 != 0) {
            UpdateCompactly<T, float>(step, arguments, coefficients, dither, WholeSteps(taken));
        } else {
            UpdateCompactly<T, T>(step, arguments, coefficients, dither, WholeSteps(taken));
        }
    }
    step.Finish();
}

}  // namespace ascendstep
