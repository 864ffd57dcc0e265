#include "elementwise/tile.h"
#include "kernel_operator.h"
#include "tiling/dropout_do_mask_tiling.h"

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
__aicore__ inline void DropoutDoMask(GM_ADDR x, GM_ADDR mask, GM_ADDR out,
                                     const AscendstepDropoutDoMaskTiling& tiling) {
    AscendC::TPipe pipe;
    TilePipeline pipeline(pipe, tiling.split);
    const Range range = CoreRange(tiling.split, AscendC::GetBlockIdx());
    if (tiling.keepAll != 0) {
        pipeline.Run(KeepAll<T>{}, range, Update<T>(x, out));
    } else if (tiling.dropAll != 0) {
        pipeline.Run(DropAll<T>{}, range, Write<T>(out));
    } else {
        pipeline.Run(ScaleKept<T>{tiling.scale}, range, Update<T>(x, out), Read<Packed<1>>(mask));
    }
}

}  // namespace ascendstep

extern "C" __global__ __aicore__ void ascendstep_dropout_do_mask(GM_ADDR x, GM_ADDR mask, GM_ADDR out,
                                                                 GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(AscendstepDropoutDoMaskTiling);
    GET_TILING_DATA(tilingData, tiling);
    (void)workspace;
    if (TILING_KEY_IS(0)) {
        ascendstep::DropoutDoMask<float>(x, mask, out, tilingData);
    } else if (TILING_KEY_IS(1)) {
        ascendstep::DropoutDoMask<half>(x, mask, out, tilingData);
    } else if (TILING_KEY_IS(2)) {
        ascendstep::DropoutDoMask<bfloat16_t>(x, mask, out, tilingData);
    }
}
