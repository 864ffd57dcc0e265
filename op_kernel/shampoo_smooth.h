#pragma once

#include "elementwise/tile.h"
#include "generated/shampoo_smooth_arguments.h"
#include "step/step_controls.h"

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

template <typename T>
__aicore__ inline void ShampooSmooth(const ShampooSmoothArguments& arguments, const ShampooSmoothTiling& tiling) {
    if (FlagIsSet(tiling.hasSkip, arguments.skip)) return;
    AscendC::TPipe pipe;
    TilePipeline pipeline(pipe, tiling.split.work);
    for (ListWalk walk(tiling.split, AscendC::GetBlockIdx()); walk.Next();) {
        const SmoothArithmetic<T> arithmetic{ReadScalar<float>(arguments.scale),
                                             ReadScalar<float>(walk.TensorOf(arguments.momenta)),
                                             ReadScalar<float>(walk.TensorOf(arguments.squareRates))};
        const auto grad = Read<T>(walk.TensorOf(arguments.grads));
        const auto smoothed = arguments.smoothed.At(walk);
        if (tiling.hasSquares != 0) {
            pipeline.Run(arithmetic, walk.Part(), grad, smoothed, arguments.squares.At(walk));
        } else {
            pipeline.Run(arithmetic, walk.Part(), grad, smoothed);
        }
    }
}

}  // namespace ascendstep
