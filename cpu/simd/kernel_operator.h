// Ascend C for device `cpu`, as far as elementwise arithmetic uses it. A LocalTensor is one SIMD register, so each
// vector call is one instruction and ignores its count. Nothing is checked here: `sim` does that on the same source.
#pragma once

#include <math.h>  // The scalar unit's sqrt(float) is in the global namespace.

#include <cstdint>
#include <type_traits>

#include "ascendstep/cpu_core.h"
#include "cpu/lanes.h"

#define __aicore__
#define __global__
#define __gm__
#define GM_ADDR uint8_t*
#define KERNEL_TASK_TYPE_DEFAULT(type)
#define REGISTER_TILING_DEFAULT(Type) using RegisteredTiling = Type
#define GET_TILING_DATA(name, address) const auto& name = *reinterpret_cast<const RegisteredTiling*>(address)
#define TILING_KEY_IS(key) (ascendstep::cpu::CurrentCore().tilingKey == (key))

// The inline namespaces keep these apart from the simulator's types of the same names, for the linker.
inline namespace ascendstep_simd {

enum pipe_t { PIPE_V };

struct half {
    half() = default;
    explicit half(float value) : bits(ascendstep::lanes::ToHalf(ascendstep::lanes::Broadcast(value))[0]) {}
    explicit operator float() const { return ascendstep::lanes::FromHalf(ascendstep::lanes::U16{bits})[0]; }
    uint16_t bits;
};

struct bfloat16_t {
    uint16_t bits;
};

}  // namespace ascendstep_simd

namespace AscendC {
inline namespace simd {

namespace lanes = ascendstep::lanes;

// A tensor uses only one of these members. Once the arithmetic is inlined, the compiler drops the others and keeps
// that one in a register.
struct Register {
    lanes::F32 floats;
    lanes::U32 words;
    lanes::U16 halves;
    uint64_t bits;
};

template <typename T>
class LocalTensor {
public:
    LocalTensor() = default;
    explicit LocalTensor(Register* storage) : storage_(storage) {}

    // 16-bit integers occur only as views of words, for And and Or.
    auto& Lanes() const {
        if constexpr (std::is_same_v<T, float>) {
            return storage_->floats;
        } else if constexpr (std::is_same_v<T, uint8_t>) {
            return storage_->bits;
        } else if constexpr (std::is_integral_v<T>) {
            return storage_->words;
        } else {
            return storage_->halves;
        }
    }

    template <typename U>
    LocalTensor<U> ReinterpretCast() const {
        static_assert(std::is_same_v<decltype(Lanes()), decltype(LocalTensor<U>().Lanes())>,
                      "on cpu, a view must use the same member of Register");
        return LocalTensor<U>(storage_);
    }

private:
    Register* storage_ = nullptr;
};

template <typename T>
class GlobalTensor {
public:
    void SetGlobalBuffer(T* address, uint64_t = 0) { address_ = address; }
    T GetValue(uint64_t index) const { return address_[index]; }

private:
    T* address_ = nullptr;
};

struct TPipe {};
enum class RoundMode { CAST_NONE, CAST_RINT };
enum class SELMODE { VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class CMPMODE { EQ };

inline int64_t GetBlockIdx() { return ascendstep::cpu::CurrentCore().blockIndex; }
inline int64_t GetBlockNum() { return ascendstep::cpu::CurrentCore().blockCount; }
inline void SyncAll() { ascendstep::cpu::Barrier(); }
inline float ToFloat(bfloat16_t value) { return lanes::FromBfloat16(lanes::U16{value.bits})[0]; }

template <pipe_t>
void PipeBarrier() {}

inline lanes::F32 Spread(float value) { return lanes::Broadcast(value); }
inline lanes::U32 Spread(int32_t value) { return lanes::Broadcast(static_cast<uint32_t>(value)); }
inline lanes::U32 Spread(uint32_t value) { return lanes::Broadcast(value); }
inline lanes::U16 Spread(half value) { return lanes::U16{} + value.bits; }

#define ASCENDSTEP_TENSOR_CALL(Name, expression)                                                                 \
    template <typename T>                                                                                        \
    void Name(const LocalTensor<T>& result, const LocalTensor<T>& left, const LocalTensor<T>& right, uint32_t) { \
        const auto a = left.Lanes();                                                                             \
        const auto b = right.Lanes();                                                                            \
        result.Lanes() = (expression);                                                                           \
    }

#define ASCENDSTEP_SCALAR_CALL(Name, expression)                                             \
    template <typename T>                                                                    \
    void Name(const LocalTensor<T>& result, const LocalTensor<T>& left, T right, uint32_t) { \
        const auto a = left.Lanes();                                                         \
        const auto b = Spread(right);                                                        \
        result.Lanes() = (expression);                                                       \
    }

ASCENDSTEP_TENSOR_CALL(Add, a + b)
ASCENDSTEP_TENSOR_CALL(Sub, a - b)
ASCENDSTEP_TENSOR_CALL(Mul, (a * b))
ASCENDSTEP_TENSOR_CALL(Div, a / b)
ASCENDSTEP_TENSOR_CALL(Max, lanes::Max(a, b))
ASCENDSTEP_TENSOR_CALL(Min, lanes::Min(a, b))
ASCENDSTEP_TENSOR_CALL(And, (a & b))
ASCENDSTEP_TENSOR_CALL(Or, a | b)
ASCENDSTEP_SCALAR_CALL(Adds, a + b)
ASCENDSTEP_SCALAR_CALL(Muls, (a * b))
ASCENDSTEP_SCALAR_CALL(Maxs, lanes::Max(a, b))
ASCENDSTEP_SCALAR_CALL(Mins, lanes::Min(a, b))

#undef ASCENDSTEP_TENSOR_CALL
#undef ASCENDSTEP_SCALAR_CALL

inline void Sqrt(const LocalTensor<float>& result, const LocalTensor<float>& values, uint32_t) {
    result.Lanes() = lanes::Sqrt(values.Lanes());
}

inline void ShiftRight(const LocalTensor<uint32_t>& result, const LocalTensor<uint32_t>& words, uint32_t bits,
                       uint32_t) {
    result.Lanes() = words.Lanes() >> bits;
}

template <typename T>
void Duplicate(const LocalTensor<T>& result, T value, uint32_t) {
    result.Lanes() = Spread(value);
}

inline void Select(const LocalTensor<float>& result, const LocalTensor<uint8_t>& mask, const LocalTensor<float>& set,
                   float clear, SELMODE, uint32_t) {
    result.Lanes() = lanes::Blend(static_cast<uint32_t>(mask.Lanes()), set.Lanes(), Spread(clear));
}

inline void Select(const LocalTensor<float>& result, const LocalTensor<uint8_t>& mask, const LocalTensor<float>& set,
                   const LocalTensor<float>& clear, SELMODE, uint32_t) {
    result.Lanes() = lanes::Blend(static_cast<uint32_t>(mask.Lanes()), set.Lanes(), clear.Lanes());
}

inline void Compare(const LocalTensor<uint8_t>& mask, const LocalTensor<float>& left, const LocalTensor<float>& right,
                    CMPMODE, uint32_t) {
    mask.Lanes() = lanes::Equal(left.Lanes(), right.Lanes());
}

inline void Cast(const LocalTensor<float>& result, const LocalTensor<half>& values, RoundMode, uint32_t) {
    result.Lanes() = lanes::FromHalf(values.Lanes());
}

inline void Cast(const LocalTensor<float>& result, const LocalTensor<bfloat16_t>& values, RoundMode, uint32_t) {
    result.Lanes() = lanes::FromBfloat16(values.Lanes());
}

inline void Cast(const LocalTensor<half>& result, const LocalTensor<float>& values, RoundMode, uint32_t) {
    result.Lanes() = lanes::ToHalf(values.Lanes());
}

inline void Cast(const LocalTensor<bfloat16_t>& result, const LocalTensor<float>& values, RoundMode, uint32_t) {
    result.Lanes() = lanes::ToBfloat16(values.Lanes());
}

}  // namespace simd
}  // namespace AscendC
