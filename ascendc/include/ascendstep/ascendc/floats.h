// The two 16-bit float types. Conversions round to nearest even, and are branch-free so that loops of them vectorise.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace ascendstep::aicore {

// Kernels declare constants of type half, which GCC can evaluate from version 11 on.
#if __GNUC__ >= 11 || defined(__clang__)
#define ASCENDSTEP_CONSTEXPR constexpr

template <typename To, typename From>
constexpr To BitCast(const From& from) {
    return __builtin_bit_cast(To, from);
}
#else
#define ASCENDSTEP_CONSTEXPR inline

template <typename To, typename From>
inline To BitCast(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    std::memcpy(static_cast<void*>(&to), &from, sizeof(to));
    return to;
}
#endif

inline constexpr uint32_t kFloatInfinity = 0x7F800000;
inline constexpr uint32_t kHalfToFloatBias = (127 - 15) << 23;

ASCENDSTEP_CONSTEXPR float HalfBitsToFloat(uint16_t bits) {
    const uint32_t shifted = (bits & 0x7FFFu) << 13;
    const uint32_t exponent = bits & 0x7C00u;
    const uint32_t normal = shifted + (exponent == 0x7C00u ? 2 * kHalfToFloatBias : kHalfToFloatBias);
    const float subnormal = static_cast<float>(bits & 0x3FF) * 0x1p-24f;
    const uint32_t magnitude = exponent == 0 ? BitCast<uint32_t>(subnormal) : normal;
    return BitCast<float>(magnitude | (bits & 0x8000u) << 16);
}

ASCENDSTEP_CONSTEXPR uint16_t FloatToHalfBits(float value) {
    const uint32_t bits = BitCast<uint32_t>(value);
    const uint32_t magnitude = bits & 0x7FFFFFFF;
    const uint32_t normal = (magnitude - kHalfToFloatBias + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    // Floats just above 0.5 are spaced like subnormal halves, so the addition does the rounding.
    const uint32_t subnormal = BitCast<uint32_t>(BitCast<float>(magnitude) + 0.5f) - BitCast<uint32_t>(0.5f);
    const uint32_t finite = magnitude < BitCast<uint32_t>(0x1p-14f) ? subnormal : normal;
    const uint32_t special = magnitude > kFloatInfinity ? 0x7E00 : 0x7C00;
    const uint32_t result = magnitude < BitCast<uint32_t>(0x1p16f) ? finite : special;
    return static_cast<uint16_t>(result | (bits >> 16 & 0x8000));
}

ASCENDSTEP_CONSTEXPR uint16_t FloatToBfloat16Bits(float value) {
    const uint32_t bits = BitCast<uint32_t>(value);
    const uint32_t rounded = bits + 0x7FFF + (bits >> 16 & 1);
    const bool isNan = (bits & 0x7FFFFFFF) > kFloatInfinity;
    return static_cast<uint16_t>((isNan ? bits | 0x400000 : rounded) >> 16);
}

template <typename T>
using IfNumber = std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, bool>;

// CANN's compiler refuses such a cast only where it survives optimisation, so here it is reported when a kernel reaches
// it. Host code may cast.
void RefuseBfloat16Cast();

}  // namespace ascendstep::aicore

struct bfloat16_t;

struct half {
    half() = default;
    template <typename T, ascendstep::aicore::IfNumber<T> = true>
    ASCENDSTEP_CONSTEXPR half(T value) : bits(ascendstep::aicore::FloatToHalfBits(static_cast<float>(value))) {}
    explicit half(const bfloat16_t& value);
    ASCENDSTEP_CONSTEXPR operator float() const { return ascendstep::aicore::HalfBitsToFloat(bits); }

    uint16_t bits;
};

struct bfloat16_t {
    bfloat16_t() = default;
    template <typename T, ascendstep::aicore::IfNumber<T> = true>
    ASCENDSTEP_CONSTEXPR bfloat16_t(T value)
        : bits(ascendstep::aicore::FloatToBfloat16Bits(static_cast<float>(value))) {}
    explicit bfloat16_t(const half& value) : bfloat16_t(static_cast<float>(value)) {
        ascendstep::aicore::RefuseBfloat16Cast();
    }
    operator float() const;

    uint16_t bits;
};

using float16_t = half;
using float32_t = float;

namespace AscendC {

inline float ToFloat(const bfloat16_t& value) { return ascendstep::aicore::BitCast<float>(uint32_t{value.bits} << 16); }
inline bfloat16_t ToBfloat16(const float& value) { return value; }

}  // namespace AscendC

inline bfloat16_t::operator float() const {
    ascendstep::aicore::RefuseBfloat16Cast();
    return AscendC::ToFloat(*this);
}

inline half::half(const bfloat16_t& value) : half(static_cast<float>(value)) {}
