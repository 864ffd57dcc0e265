#include "kernel_operator.h"
#include "step/optimizer_step.h"
#include "tiling/multi_sgd_tiling.h"

namespace ascendstep {

// torch.optim.SGD's step. Takes one scratch vector.
struct SgdRule {
    // With momentum there is one more stream.
    template <typename... Momenta>
    __aicore__ inline void operator()(Tile& tile, const Floats& weight, const Floats& grad,
                                      const Momenta&... momenta) const {
        const uint32_t n = tile.count;
        const Floats term = tile.Scratch<float>();
        if (weightDecay != 0.0f) AddMultiple(grad, weightDecay, weight, term, n);
        if constexpr (sizeof...(Momenta) != 0) {
            FollowMomentum(weight, grad, momenta..., term, n);
        } else {
            AddMultiple(weight, -lr, grad, term, n);
        }
    }

    __aicore__ inline void FollowMomentum(const Floats& weight, const Floats& grad, const Floats& momenta,
                                          const Floats& term, uint32_t n) const {
        if (isFirstStep) {
            AscendC::Muls(momenta, grad, 1.0f, n);
            VectorBarrier();
        } else {
            AscendC::Muls(momenta, momenta, momentum, n);
            AddMultiple(momenta, oneMinusDampening, grad, term, n);
        }
        if (nesterov) {
            AddMultiple(grad, momentum, momenta, term, n);
            AddMultiple(weight, -lr, grad, term, n);
        } else {
            AddMultiple(weight, -lr, momenta, term, n);
        }
    }

    // Axpy would be one call, but its rounding is not documented.
    __aicore__ static inline void AddMultiple(const Floats& sum, float factor, const Floats& values, const Floats& term,
                                              uint32_t n) {
        AscendC::Muls(term, values, factor, n);
        VectorBarrier();
        AscendC::Add(sum, sum, term, n);
        VectorBarrier();
    }

    float lr;
    float weightDecay;
    float momentum;
    float oneMinusDampening;
    bool nesterov;
    bool isFirstStep;
};

template <typename T>
__aicore__ inline void MultiSgd(const StepArguments& arguments, const UpdatedList& momenta,
                                const AscendstepMultiSgdTiling& tiling) {
    AscendC::TPipe pipe;
    OptimizerStep<T> step(pipe, arguments, tiling.step);
    SgdRule rule{ReadScalar<float>(arguments.lr), tiling.step.weightDecay, tiling.momentum,
                 tiling.oneMinusDampening,        tiling.nesterov != 0,    false};
    while (step.Next()) {
        if (tiling.hasMomentum != 0) {
            rule.isFirstStep = step.StepsTaken() == 0.0f;
            step.Apply(rule, momenta);
        } else {
            step.Apply(rule);
        }
    }
    step.Finish();
}

}  // namespace ascendstep

extern "C" __global__ __aicore__ void ascendstep_multi_sgd(GM_ADDR weights, GM_ADDR grads, GM_ADDR steps,
                                                           GM_ADDR momenta, GM_ADDR masters, GM_ADDR lr, GM_ADDR sums,
                                                           GM_ADDR gradScale, GM_ADDR foundInf, GM_ADDR weightsOut,
                                                           GM_ADDR stepsOut, GM_ADDR momentaOut, GM_ADDR mastersOut,
                                                           GM_ADDR workspace, GM_ADDR tiling) {
    // SyncAll needs a mixed kernel, even with no work for the matrix cores.
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
    REGISTER_TILING_DEFAULT(AscendstepMultiSgdTiling);
    GET_TILING_DATA(tilingData, tiling);
    (void)workspace;
    const ascendstep::StepArguments arguments{
        {weights, weightsOut}, grads, {steps, stepsOut}, {masters, mastersOut}, lr, sums, gradScale, foundInf};
    if (TILING_KEY_IS(0)) {
        ascendstep::MultiSgd<float>(arguments, {momenta, momentaOut}, tilingData);
    } else if (TILING_KEY_IS(1)) {
        ascendstep::MultiSgd<half>(arguments, {momenta, momentaOut}, tilingData);
    } else if (TILING_KEY_IS(2)) {
        ascendstep::MultiSgd<bfloat16_t>(arguments, {momenta, momentaOut}, tilingData);
    }
}
