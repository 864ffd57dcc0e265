// What elementwise kernels are written with. An operator's arithmetic is a function of one tile; the pipeline that
// feeds it is the only part that differs between the chip and a CPU.
#pragma once

#include "core_range.h"
#include "kernel_operator.h"
#include "streams.h"

#ifdef ASCENDSTEP_SIMD
#include "cpu/register_pipeline.h"
#else
#include "queue_pipeline.h"
#endif

namespace ascendstep {

using Floats = AscendC::LocalTensor<float>;

template <typename T>
constexpr bool kIsFloat32 = sizeof(T) == sizeof(float);

// The vector unit overlaps its instructions, so one that needs another's result must wait for it.
__aicore__ inline void VectorBarrier() { AscendC::PipeBarrier<PIPE_V>(); }

// A2 has no bfloat16 arithmetic, and float16 would round at every step. A 16-bit tile takes one scratch vector.
template <typename T>
__aicore__ inline Floats Widen(Tile& tile, const AscendC::LocalTensor<T>& values) {
    if constexpr (kIsFloat32<T>) {
        return values;
    } else {
        // Like the stream that it stands for.
        const Floats wide = tile.Scratch<float>(Banks::kEven);
        AscendC::Cast(wide, values, AscendC::RoundMode::CAST_NONE, tile.count);
        return wide;
    }
}

// Undoes Widen. The mode matters: with CAST_NONE, a cast to bfloat16 compiles and writes nothing.
template <typename T>
__aicore__ inline void Narrow(const Tile& tile, const AscendC::LocalTensor<T>& values, const Floats& wide) {
    if constexpr (!kIsFloat32<T>) AscendC::Cast(values, wide, AscendC::RoundMode::CAST_RINT, tile.count);
}

// The scalar unit has no cast from bfloat16.
__aicore__ inline float ScalarToFloat(bfloat16_t value) { return AscendC::ToFloat(value); }
__aicore__ inline float ScalarToFloat(half value) { return static_cast<float>(value); }
__aicore__ inline float ScalarToFloat(float value) { return value; }

template <typename T>
__aicore__ inline float ReadScalar(GM_ADDR address) {
    AscendC::GlobalTensor<T> scalar;
    scalar.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address), 1);
    return ScalarToFloat(scalar.GetValue(0));
}

}  // namespace ascendstep
