#include "kernel_operator.h"
#include "step/adam_w_arithmetic.h"
#include "tiling/apply_adam_w_tiling.h"

namespace ascendstep {

struct ApplyAdamWArguments {
    GM_ADDR var;
    GM_ADDR m;
    GM_ADDR v;
    GM_ADDR beta1Power;
    GM_ADDR beta2Power;
    GM_ADDR lr;
    GM_ADDR weightDecay;
    GM_ADDR beta1;
    GM_ADDR beta2;
    GM_ADDR eps;
    GM_ADDR grad;
    GM_ADDR vMax;
    GM_ADDR varOut;
    GM_ADDR mOut;
    GM_ADDR vOut;
};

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
__aicore__ inline void ApplyAdamW(const ApplyAdamWArguments& arguments, const AscendstepApplyAdamWTiling& tiling) {
    AscendC::TPipe pipe;
    TilePipeline pipeline(pipe, tiling.split);
    const Range range = CoreRange(tiling.split, AscendC::GetBlockIdx());
    const ApplyAdamWArithmetic<T> arithmetic{ReadCoefficients<T>(arguments, tiling.maximize != 0)};
    const auto var = Update<T>(arguments.var, arguments.varOut);
    const auto m = Update<T>(arguments.m, arguments.mOut);
    const auto v = Update<T>(arguments.v, arguments.vOut);
    const auto grad = Read<T>(arguments.grad);
    if (tiling.amsgrad != 0) {
        pipeline.Run(arithmetic, range, var, m, v, grad, Read<T>(arguments.vMax));
    } else {
        pipeline.Run(arithmetic, range, var, m, v, grad);
    }
}

}  // namespace ascendstep

extern "C" __global__ __aicore__ void ascendstep_apply_adam_w(GM_ADDR var, GM_ADDR m, GM_ADDR v, GM_ADDR beta1Power,
                                                              GM_ADDR beta2Power, GM_ADDR lr, GM_ADDR weightDecay,
                                                              GM_ADDR beta1, GM_ADDR beta2, GM_ADDR eps, GM_ADDR grad,
                                                              GM_ADDR maxGradNorm, GM_ADDR varOut, GM_ADDR mOut,
                                                              GM_ADDR vOut, GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(AscendstepApplyAdamWTiling);
    GET_TILING_DATA(tilingData, tiling);
    (void)workspace;
    const ascendstep::ApplyAdamWArguments arguments{var,   m,   v,    beta1Power,  beta2Power, lr,   weightDecay, beta1,
                                                    beta2, eps, grad, maxGradNorm, varOut,     mOut, vOut};
    // CANN finds the keys by reading this text, so they must be literals.
    if (TILING_KEY_IS(0)) {
        ascendstep::ApplyAdamW<float>(arguments, tilingData);
    } else if (TILING_KEY_IS(1)) {
        ascendstep::ApplyAdamW<half>(arguments, tilingData);
    } else if (TILING_KEY_IS(2)) {
        ascendstep::ApplyAdamW<bfloat16_t>(arguments, tilingData);
    }
}
