// All of a multi-tensor optimizer's kernel but its update rule: the controls, the master weights and the step counts.
#pragma once

#include "../elementwise/master_weight.h"
#include "../elementwise/scalar_writer.h"
#include "../elementwise/updated.h"
#include "step_controls.h"

namespace ascendstep {

__aicore__ inline float ReadFloat(GM_ADDR tensor, uint32_t index) {
    return ReadScalar<float>(tensor + index * sizeof(float));
}

// Calls `rule(tile, weight, gradient, state...)` in float32. The rule may overwrite the gradient.
// The gradients' type G is T or float.
template <typename T, typename G, typename Rule>
struct StepArithmetic {
    using Values = AscendC::LocalTensor<T>;
    using Gradients = AscendC::LocalTensor<G>;

    // For 16-bit weights, the first of the other streams is the master.
    template <typename... Others>
    __aicore__ inline void operator()(Tile& tile, const Values& weight, const Gradients& grad,
                                      const Others&... others) const {
        if constexpr (kIsFloat32<T>) {
            rule(tile, weight, Scaled(tile, grad), others...);
        } else {
            ThroughMaster(tile, weight, grad, others...);
        }
    }

    template <typename... State>
    __aicore__ inline void ThroughMaster(Tile& tile, const Values& weight, const Gradients& grad, const Floats& master,
                                         const State&... state) const {
        TakeChangedWeights(tile, weight, master);
        rule(tile, master, Scaled(tile, grad), state...);
        VectorBarrier();
        Narrow(tile, weight, master);
    }

    __aicore__ inline Floats Scaled(Tile& tile, const Gradients& grad) const {
        const Floats scaled = Widen(tile, grad);
        if constexpr (!kIsFloat32<G>) VectorBarrier();
        AscendC::Muls(scaled, scaled, factor, tile.count);
        VectorBarrier();
        return scaled;
    }

    Rule rule;
    float factor;
};

// Visits this core's parts of the tensors unless the step is skipped, and then counts the step.
class StepWalk {
public:
    // The operator's spec has the groups `controls` and `step`, which give it the fields that are read here.
    template <typename Arguments, typename Tiling>
    __aicore__ inline StepWalk(AscendC::TPipe& pipe, const Arguments& arguments, const Tiling& tiling)
        : steps_(arguments.steps),
          tensors_(tiling.split.tensors),
          pipeline_(pipe, tiling.split.work),
          writer_(pipe),
          walk_(tiling.split, AscendC::GetBlockIdx()),
          control_(ReadGradientControl(arguments, tiling)) {
        if (tiling.maximize != 0) control_.factor = -control_.factor;
    }

    // Moves on to the next tensor that this core has a part of.
    __aicore__ inline bool Next() { return !control_.skip && walk_.Next(); }

    // Returns how many steps the current tensor has taken.
    __aicore__ inline float StepsTaken() const { return ReadScalar<float>(walk_.TensorOf(steps_.in)); }

    __aicore__ inline float GradientFactor() const { return control_.factor; }
    __aicore__ inline const ListWalk& Position() const { return walk_; }
    __aicore__ inline TilePipeline& Pipeline() { return pipeline_; }

    // Several cores read each step count, so none may advance before all cores are done. All of them skip, or none.
    __aicore__ inline void Finish() {
        if (control_.skip) return;
        AscendC::SyncAll();
        for (int64_t index = AscendC::GetBlockIdx(); index < tensors_; index += AscendC::GetBlockNum()) {
            const float taken = ReadScalar<float>(ListItem(steps_.in, index));
            writer_.Write(ListItem(steps_.out, index), taken + 1.0f);
        }
    }

private:
    UpdatedList steps_;
    int64_t tensors_;
    TilePipeline pipeline_;
    ScalarWriter writer_;
    ListWalk walk_;
    GradientControl control_;
};

// Use: `while (step.Next()) step.Apply(rule, the state's lists...);`, then `step.Finish()`.
template <typename T>
class OptimizerStep : public StepWalk {
public:
    template <typename Arguments, typename Tiling>
    __aicore__ inline OptimizerStep(AscendC::TPipe& pipe, const Arguments& arguments, const Tiling& tiling)
        : StepWalk(pipe, arguments, tiling),
          weights_(arguments.weights),
          grads_(arguments.grads),
          masters_(arguments.masters),
          gradsInFloat32_(tiling.gradsInFloat32 != 0) {}

    template <typename Rule, typename... Lists>
    __aicore__ inline void Apply(const Rule& rule, const Lists&... state) {
        if (gradsInFloat32_) {
            Run<float>(rule, state...);
        } else {
            Run<T>(rule, state...);
        }
    }

private:
    template <typename G, typename Rule, typename... Lists>
    __aicore__ inline void Run(const Rule& rule, const Lists&... state) {
        const StepArithmetic<T, G, Rule> arithmetic{rule, GradientFactor()};
        const ListWalk& walk = Position();
        const auto weight = weights_.At<T>(walk);
        const auto grad = Read<G>(walk.TensorOf(grads_));
        if constexpr (kIsFloat32<T>) {
            Pipeline().Run(arithmetic, walk.Part(), weight, grad, state.At(walk)...);
        } else {
            Pipeline().Run(arithmetic, walk.Part(), weight, grad, masters_.At(walk), state.At(walk)...);
        }
    }

    UpdatedList weights_;
    GM_ADDR grads_;
    UpdatedList masters_;
    bool gradsInFloat32_;
};

}  // namespace ascendstep
