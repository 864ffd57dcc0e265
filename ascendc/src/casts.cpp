// The arithmetic of Cast.
#include <algorithm>
#include <cmath>
#include <limits>

#if defined(__F16C__)
#include <immintrin.h>
#endif

#include "arithmetic.h"

namespace ascendstep::aicore {
namespace {

using AscendC::RoundMode;

template <typename To, typename Wide>
To Saturated(Wide value) {
    using Limits = std::numeric_limits<To>;
    if (value != value) return 0;
    if (value >= static_cast<Wide>(Limits::max())) return Limits::max();
    return value <= static_cast<Wide>(Limits::min()) ? Limits::min() : static_cast<To>(value);
}

// Picks between the two floats of type To on either side of `value`. A long double holds any int64_t exactly.
template <typename To>
To Rounded(long double value, To nearest, RoundMode mode) {
    using Bits = std::conditional_t<sizeof(To) == 2, uint16_t, uint32_t>;
    const auto magnitudeOf = [](Bits bits) { return std::fabs(static_cast<long double>(Widen(BitCast<To>(bits)))); };
    const long double magnitude = std::fabs(value);
    const auto bits = BitCast<Bits>(nearest);
    if (value != value || magnitudeOf(bits) == magnitude) return nearest;
    const Bits inner = magnitudeOf(bits) < magnitude ? bits : bits - 1;
    const Bits outer = inner + 1;
    const bool isTie = magnitude - magnitudeOf(inner) == magnitudeOf(outer) - magnitude;
    switch (mode) {
        case RoundMode::CAST_FLOOR:
            return BitCast<To>(value < 0 ? outer : inner);
        case RoundMode::CAST_CEIL:
            return BitCast<To>(value < 0 ? inner : outer);
        case RoundMode::CAST_ROUND:
            return BitCast<To>(isTie ? outer : bits);
        case RoundMode::CAST_ODD:
            return BitCast<To>(inner & 1 ? inner : outer);
        default:
            return BitCast<To>(inner);
    }
}

template <typename To, typename From>
To Converted(From from, RoundMode mode) {
    const auto value = Widen(from);
    if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
        return Saturated<To>(value);
    } else if constexpr (std::is_integral_v<To>) {
        return Saturated<To>(RoundToWhole(value, mode));
    } else if constexpr (std::is_same_v<To, From>) {
        return RoundToWhole(value, mode);
    } else {
        return Rounded(value, static_cast<To>(value), mode);
    }
}

// Converts all but a tail, where the CPU has an instruction that compilers do not use in loops. Returns how many.
template <typename From, typename To>
size_t CastInHardware(To*, const From*, size_t) {
    return 0;
}

#if defined(__F16C__)
size_t CastInHardware(float* dst, const half* src, size_t count) {
    for (size_t i = 0; i + 8 <= count; i += 8) {
        _mm256_storeu_ps(dst + i, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(src + i))));
    }
    return count / 8 * 8;
}

size_t CastInHardware(half* dst, const float* src, size_t count) {
    for (size_t i = 0; i + 8 <= count; i += 8) {
        const __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(src + i), _MM_FROUND_TO_NEAREST_INT);
        _mm_storeu_si128(reinterpret_cast<__m128i*>(dst + i), halves);
    }
    return count / 8 * 8;
}
#endif

template <typename From, typename To>
void CastLoop(const Stretch& stretch) {
    To* dst = reinterpret_cast<To*>(stretch.dst);
    const auto* src = reinterpret_cast<const From*>(stretch.src[0]);
    const auto mode = static_cast<RoundMode>(stretch.option);
    const size_t count = stretch.count;
    if constexpr (std::is_same_v<From, int32_t> && std::is_same_v<To, half>) {
        const float scale = Load<half>(&stretch.scalar);
        for (size_t i = 0; i < count; ++i) dst[i] = static_cast<float>(src[i]) * scale;
        return;
    } else if constexpr (!std::is_integral_v<To> && !std::is_same_v<To, From>) {
        if (mode == RoundMode::CAST_NONE || mode == RoundMode::CAST_RINT) {
            const size_t done = CastInHardware(dst, src, count);
#pragma omp simd
            for (size_t i = done; i < count; ++i) dst[i] = static_cast<To>(Widen(src[i]));
            return;
        }
    }
    for (size_t i = 0; i < count; ++i) dst[i] = Converted<To>(src[i], mode);
}

}  // namespace

Loop FindCast(Type from, Type to) {
#define ASCENDSTEP_MATCH(From, To, modes) \
    if (from == kTypeOf<From> && to == kTypeOf<To>) return CastLoop<From, To>;
    ASCENDSTEP_CASTS(ASCENDSTEP_MATCH)
#undef ASCENDSTEP_MATCH
    return nullptr;
}

}  // namespace ascendstep::aicore
