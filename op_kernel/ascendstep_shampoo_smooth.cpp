#include "elementwise/tile.h"
#include "kernel_operator.h"
#include "step/step_controls.h"
#include "tiling/shampoo_smooth_tiling.h"

namespace ascendstep {

template <typename T>
struct SmoothArithmetic {
    // Grafting from Adam adds one more stream.
    template <typename... Squares>
    __aicore__ inline void operator()(Tile& tile, const AscendC::LocalTensor<T>& grad, const Floats& smoothed,
                                      const Squares&... squares) const {
        const Floats scaled = Widen(tile, grad);
        if constexpr (!kIsFloat32<T>) VectorBarrier();
        AscendC::Muls(scaled, scaled, scale, tile.count);
        VectorBarrier();
        (AverageSquares(tile, squares, scaled), ...);
        Average(smoothed, scaled, 1.0f - momentum, momentum, tile.count);
    }

    __aicore__ inline void AverageSquares(Tile& tile, const Floats& squares, const Floats& scaled) const {
        const Floats squared = tile.Scratch<float>();
        AscendC::Mul(squared, scaled, scaled, tile.count);
        VectorBarrier();
        Average(squares, squared, squareRate, 1.0f - squareRate, tile.count);
    }

    __aicore__ static inline void Average(const Floats& average, const Floats& values, float taken, float kept,
                                          uint32_t n) {
        AscendC::Muls(values, values, taken, n);
        AscendC::Muls(average, average, kept, n);
        VectorBarrier();
        AscendC::Add(average, average, values, n);
    }

    float scale;
    float momentum;
    float squareRate;
};

struct SmoothLists {
    GM_ADDR grads;
    GM_ADDR smoothed;
    GM_ADDR squares;
    GM_ADDR momenta;
    GM_ADDR squareRates;
    GM_ADDR scale;
    GM_ADDR smoothedOut;
    GM_ADDR squaresOut;
};

template <typename T>
__aicore__ inline void ShampooSmooth(const SmoothLists& lists, const AscendstepShampooSmoothTiling& tiling) {
    AscendC::TPipe pipe;
    TilePipeline pipeline(pipe, tiling.split.work);
    for (ListWalk walk(tiling.split, AscendC::GetBlockIdx()); walk.Next();) {
        const SmoothArithmetic<T> arithmetic{ReadScalar<float>(lists.scale),
                                             ReadScalar<float>(walk.TensorOf(lists.momenta)),
                                             ReadScalar<float>(walk.TensorOf(lists.squareRates))};
        const auto grad = Read<T>(walk.TensorOf(lists.grads));
        const auto smoothed = Update<float>(walk.TensorOf(lists.smoothed), walk.TensorOf(lists.smoothedOut));
        if (tiling.hasSquares != 0) {
            pipeline.Run(arithmetic, walk.Part(), grad, smoothed,
                         Update<float>(walk.TensorOf(lists.squares), walk.TensorOf(lists.squaresOut)));
        } else {
            pipeline.Run(arithmetic, walk.Part(), grad, smoothed);
        }
    }
}

}  // namespace ascendstep

extern "C" __global__ __aicore__ void ascendstep_shampoo_smooth(GM_ADDR grads, GM_ADDR smoothed, GM_ADDR squares,
                                                                GM_ADDR momenta, GM_ADDR squareRates, GM_ADDR scale,
                                                                GM_ADDR skip, GM_ADDR smoothedOut, GM_ADDR squaresOut,
                                                                GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(AscendstepShampooSmoothTiling);
    GET_TILING_DATA(tilingData, tiling);
    (void)workspace;
    if (ascendstep::FlagIsSet(tilingData.hasSkip, skip)) return;
    const ascendstep::SmoothLists lists{grads, smoothed, squares, momenta, squareRates, scale, smoothedOut, squaresOut};
    if (TILING_KEY_IS(0)) {
        ascendstep::ShampooSmooth<float>(lists, tilingData);
    } else if (TILING_KEY_IS(1)) {
        ascendstep::ShampooSmooth<half>(lists, tilingData);
    } else if (TILING_KEY_IS(2)) {
        ascendstep::ShampooSmooth<bfloat16_t>(lists, tilingData);
    }
}
