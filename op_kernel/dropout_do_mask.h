#pragma once

#include "elementwise/tile.h"
#include "generated/dropout_do_mask_arguments.h"

namespace ascendstep {

template <typename T>
struct ScaleKept {
    __aicore__ inline void operator()(Tile& tile, const AscendC::LocalTensor<T>& values,
                                      const AscendC::LocalTensor<uint8_t>& mask) const {
        const Floats wide = Widen(tile, values);
        if constexpr (!kIsFloat32<T>) VectorBarrier();
        AscendC::Muls(wide, wide, scale, tile.count);
        VectorBarrier();
        // Unlike multiplying by the mask, selecting turns a dropped NaN into 0.
        AscendC::Select(wide, mask, wide, 0.0f, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE, tile.count);
        if constexpr (!kIsFloat32<T>) VectorBarrier();
        Narrow(tile, values, wide);
    }

    float scale;
};

template <typename T>
struct KeepAll {
    __aicore__ inline void operator()(Tile&, const AscendC::LocalTensor<T>&) const {}
};

template <typename T>
struct DropAll {
    __aicore__ inline void operator()(Tile& tile, const AscendC::LocalTensor<T>& values) const {
        // Zero has the same bits in every dtype, and the scalar unit cannot make a bfloat16 by a cast.
        if constexpr (kIsFloat32<T>) {
            AscendC::Duplicate(values, 0.0f, tile.count);
        } else {
            AscendC::Duplicate(values.template ReinterpretCast<half>(), static_cast<half>(0.0f), tile.count);
        }
    }
};

template <typename T>
__aicore__ inline void DropoutDoMask(const DropoutDoMaskArguments& arguments, const DropoutDoMaskTiling& tiling) {
    AscendC::TPipe pipe;
    TilePipeline pipeline(pipe, tiling.split);
    const Range range = CoreRange(tiling.split, AscendC::GetBlockIdx());
    if (tiling.keepAll != 0) {
        pipeline.Run(KeepAll<T>{}, range, Update<T>(arguments.x, arguments.out));
    } else if (tiling.dropAll != 0) {
        pipeline.Run(DropAll<T>{}, range, Write<T>(arguments.out));
    } else {
        pipeline.Run(ScaleKept<T>{tiling.scale}, range, Update<T>(arguments.x, arguments.out),
                     Read<Packed<1>>(arguments.mask));
    }
}

}  // namespace ascendstep
