#pragma once

#include "generated/apply_adam_w_arguments.h"
#include "step/adam_w_arithmetic.h"

namespace ascendstep {

template <typename T>
struct ApplyAdamWArithmetic {
    using Values = AscendC::LocalTensor<T>;

    // Under amsgrad there is one more stream, the maximum.
    template <typename... Maximum>
    __aicore__ inline void operator()(Tile& tile, const Values& var, const Values& m, const Values& v,
                                      const Values& grad, const Maximum&... maximum) const {
        const Floats var32 = Widen(tile, var);
        const Floats m32 = Widen(tile, m);
        const Floats v32 = Widen(tile, v);
        const Floats grad32 = Widen(tile, grad);
        Floats vMax32 = v32;
        ((vMax32 = Widen(tile, maximum)), ...);
        if constexpr (!kIsFloat32<T>) VectorBarrier();
        AdamWStep<sizeof...(Maximum) != 0>(tile, coefficients, var32, m32, v32, vMax32, grad32);
        if constexpr (!kIsFloat32<T>) VectorBarrier();
        Narrow(tile, var, var32);
        Narrow(tile, m, m32);
        Narrow(tile, v, v32);
    }

    AdamWCoefficients coefficients;
};

template <typename T>
__aicore__ inline AdamWCoefficients ReadCoefficients(const ApplyAdamWArguments& arguments, bool maximize) {
    const float lr = ReadScalar<T>(arguments.lr);
    AdamWCoefficients c;
    c.beta1 = ReadScalar<T>(arguments.beta1);
    c.beta2 = ReadScalar<T>(arguments.beta2);
    c.gradientToM = maximize ? c.beta1 - 1.0f : 1.0f - c.beta1;
    c.squareToV = 1.0f - c.beta2;
    c.weightKept = 1.0f - lr * ReadScalar<T>(arguments.weightDecay);
    c.stepSize = lr / (ReadScalar<T>(arguments.beta1Power) * c.beta1 - 1.0f);
    c.vCorrection = 1.0f / sqrt(1.0f - ReadScalar<T>(arguments.beta2Power) * c.beta2);
    c.eps = ReadScalar<T>(arguments.eps);
    return c;
}

template <typename T>
__aicore__ inline void ApplyAdamW(const ApplyAdamWArguments& arguments, const ApplyAdamWTiling& tiling) {
    AscendC::TPipe pipe;
    TilePipeline pipeline(pipe, tiling.split);
    const Range range = CoreRange(tiling.split, AscendC::GetBlockIdx());
    const ApplyAdamWArithmetic<T> arithmetic{ReadCoefficients<T>(arguments, tiling.maximize != 0)};
    const auto var = arguments.var.As<T>();
    const auto m = arguments.m.As<T>();
    const auto v = arguments.v.As<T>();
    const auto grad = Read<T>(arguments.grad);
    if (tiling.amsgrad != 0) {
        pipeline.Run(arithmetic, range, var, m, v, grad, Read<T>(arguments.maxGradNorm));
    } else {
        pipeline.Run(arithmetic, range, var, m, v, grad);
    }
}

}  // namespace ascendstep
