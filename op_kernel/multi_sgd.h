#pragma once

#include "generated/multi_sgd_arguments.h"
#include "step/optimizer_step.h"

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
__aicore__ inline void MultiSgd(const MultiSgdArguments& arguments, const MultiSgdTiling& tiling) {
    AscendC::TPipe pipe;
    OptimizerStep<T> step(pipe, arguments, tiling);
    SgdRule rule{ReadScalar<float>(arguments.lr), tiling.weightDecay,   tiling.momentum,
                 tiling.oneMinusDampening,        tiling.nesterov != 0, false};
    if (tiling.hasOptions != 0) {
        rule.momentum = ReadFloat(arguments.options, 0);
        rule.oneMinusDampening = ReadFloat(arguments.options, 1);
        rule.weightDecay = ReadFloat(arguments.options, 2);
    }
    while (step.Next()) {
        if (tiling.hasMomentum != 0) {
            rule.isFirstStep = step.StepsTaken() == 0.0f;
            step.Apply(rule, arguments.momenta);
        } else {
            step.Apply(rule);
        }
    }
    step.Finish();
}

}  // namespace ascendstep
