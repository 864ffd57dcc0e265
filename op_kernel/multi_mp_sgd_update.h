#pragma once

#include "elementwise/tile.h"
#include "generated/multi_mp_sgd_update_arguments.h"

namespace ascendstep {

// The order of operations is MXNet's, to match it bit for bit. That rules out Axpy and the other fused forms.
template <typename T>
struct MpSgdArithmetic {
    using Values = AscendC::LocalTensor<T>;

    // With momentum there is one more stream.
    template <typename... Momenta>
    __aicore__ inline void operator()(Tile& tile, const Values& grad, const Floats& master,
                                      const Momenta&... momenta) const {
        const uint32_t n = tile.count;
        const Floats descent = Widen(tile, grad);
        const Floats decay = tile.Scratch<float>();
        AscendC::Muls(decay, master, -(lr * wd), n);
        if constexpr (!kIsFloat32<T>) VectorBarrier();
        ScaleGradient(descent, n);
        const Floats change = Decayed(decay, n, momenta...);
        VectorBarrier();
        AscendC::Sub(change, change, descent, n);
        VectorBarrier();
        AscendC::Add(master, master, change, n);
        if constexpr (!kIsFloat32<T>) VectorBarrier();
        // The gradient's place in UB is free by now, and the pipeline copies it out to the weight.
        Narrow(tile, grad, master);
    }

    __aicore__ inline void ScaleGradient(const Floats& grad, uint32_t n) const {
        if (clip > 0.0f) {
            AscendC::Muls(grad, grad, rescale, n);
            VectorBarrier();
            AscendC::Mins(grad, grad, clip, n);
            VectorBarrier();
            AscendC::Maxs(grad, grad, -clip, n);
            VectorBarrier();
            AscendC::Muls(grad, grad, lr, n);
        } else {
            AscendC::Muls(grad, grad, lr * rescale, n);
        }
    }

    __aicore__ inline Floats Decayed(const Floats& decay, uint32_t n, const Floats& momenta) const {
        AscendC::Muls(momenta, momenta, momentum, n);
        VectorBarrier();
        AscendC::Add(momenta, momenta, decay, n);
        return momenta;
    }

    // Adding the absent momentum's zero still turns -0 into +0.
    __aicore__ inline Floats Decayed(const Floats& decay, uint32_t n) const {
        VectorBarrier();
        AscendC::Adds(decay, decay, 0.0f, n);
        return decay;
    }

    float lr;
    float wd;
    float momentum;
    float rescale;
    float clip;
};

template <typename T, typename... Momenta>
__aicore__ inline void UpdateWeight(TilePipeline& pipeline, const MpSgdArithmetic<T>& arithmetic, const ListWalk& walk,
                                    const MultiMpSgdUpdateArguments& arguments, Momenta... momenta) {
    GM_ADDR grad = walk.TensorOf(arguments.grads);
    if constexpr (kIsFloat32<T>) {
        const auto weight = arguments.weights.At(walk);
        pipeline.Run(arithmetic, walk.Part(), Read<T>(grad), weight, momenta...);
    } else {
        const auto master = arguments.weights32.At(walk);
        pipeline.Run(arithmetic, walk.Part(), Update<T>(grad, walk.TensorOf(arguments.weights.out)), master,
                     momenta...);
    }
}

template <typename T>
__aicore__ inline void MultiMpSgdUpdate(const MultiMpSgdUpdateArguments& arguments,
                                        const MultiMpSgdUpdateTiling& tiling) {
    AscendC::TPipe pipe;
    TilePipeline pipeline(pipe, tiling.split.work);
    for (ListWalk walk(tiling.split, AscendC::GetBlockIdx()); walk.Next();) {
        const MpSgdArithmetic<T> arithmetic{tiling.lrs[walk.Index()], tiling.wds[walk.Index()], tiling.momentum,
                                            tiling.rescaleGrad, tiling.clipGradient};
        if (tiling.hasMoms != 0) {
            UpdateWeight(pipeline, arithmetic, walk, arguments, arguments.moms.At(walk));
        } else {
            UpdateWeight(pipeline, arithmetic, walk, arguments);
        }
    }
}

}  // namespace ascendstep
