#pragma once

#include "generated/muon_momentum_arguments.h"
#include "muon/blend.h"
#include "step/optimizer_step.h"

namespace ascendstep {

template <typename T>
__aicore__ inline void MuonMomentum(const MuonMomentumArguments& arguments, const MuonMomentumTiling& tiling) {
    AscendC::TPipe pipe;
    StepWalk step(pipe, arguments, tiling);
    const float rate = ReadScalar<float>(arguments.rate);
    const Blend blend{rate * step.GradientFactor(), 1.0f - rate};
    while (step.Next()) {
        const ListWalk& walk = step.Position();
        step.Pipeline().Run(blend, walk.Part(), Read<T>(walk.TensorOf(arguments.grads)), arguments.momenta.At(walk));
    }
    step.Finish();
}

}  // namespace ascendstep
