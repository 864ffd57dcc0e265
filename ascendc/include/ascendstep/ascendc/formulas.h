// The arithmetic of the vector unit. Each V here is one number or a SIMD register of them, so that the loops of
// ascendc/src and the tiles of cpu/simd give the same bits. kernel_operator.h includes this only for SIMD tiles.
#pragma once

#include <cmath>
#include <limits>
#include <string_view>

#include "ascendstep/ascendc/base.h"
#include "ascendstep/ascendc/instructions.h"
#include "ascendstep/ascendc/modes.h"

namespace ascendstep::aicore {

// The integers that hold the bits of the floats in V.
template <typename V>
using WordsOf = std::conditional_t<std::is_arithmetic_v<V>, int32_t, decltype(V{} < V{})>;

// These two keep a NaN.
template <typename V>
V Larger(V a, V b) {
    const V larger = a > b ? a : b;
    return a != a ? a : larger;
}

template <typename V>
V Smaller(V a, V b) {
    const V smaller = a < b ? a : b;
    return a != a ? a : smaller;
}

template <typename V>
V Rectified(V value) {
    return Larger(value, V{});
}

template <typename V>
V Magnitude(V value) {
    return BitCast<V>(BitCast<WordsOf<V>>(value) & INT32_MAX);
}

// Each instruction set has an overload of these two for its registers.
inline float Root(float value) { return std::sqrt(value); }
inline int64_t ShiftedRight(int64_t value, int64_t bits) { return value >> bits; }

// A signed number keeps its sign bit.
template <typename T, typename V>
V ShiftedLeft(V value, V bits) {
    V shifted;
    if constexpr (std::is_arithmetic_v<V>) {
        shifted = static_cast<V>(static_cast<uint64_t>(value) << bits);
    } else {
        // The chip allows a shift by the whole width, and C++ does not.
        shifted = value << (bits >> 1) << (bits - (bits >> 1));
    }
    if constexpr (std::is_unsigned_v<T>) return shifted;
    return (shifted & std::numeric_limits<T>::max()) | (value & std::numeric_limits<T>::min());
}

// Rounds to 9 significant bits, which misses the precision that the vendor says these instructions miss.
template <typename V>
V Rough(V value) {
    constexpr int32_t kDropped = (1 << 15) - 1;
    return value != value ? value : BitCast<V>((BitCast<WordsOf<V>>(value) + kDropped / 2) & ~kDropped);
}

inline float Raised(float base, float exponent) { return std::pow(base, exponent); }

// It wraps. A negative power is rounded toward zero.
inline int64_t Raised(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    uint64_t result = 1;
    for (uint64_t factor = base, bits = std::abs(exponent); bits; bits /= 2, factor *= factor) {
        if (bits & 1) result *= factor;
    }
    return static_cast<int64_t>(result);
}

template <typename V>
V EachLane(float (*function)(float), V value) {
    if constexpr (std::is_arithmetic_v<V>) {
        return function(value);
    } else {
        for (size_t lane = 0; lane < sizeof(V) / sizeof(float); ++lane) value[lane] = function(value[lane]);
        return value;
    }
}

template <typename V>
V RoundToWhole(V value, AscendC::RoundMode mode) {
    using AscendC::RoundMode;
    // From here on every float is whole, so adding this rounds to the nearest, with ties to even.
    constexpr float kWhole = 0x1p23f;
    const V magnitude = Magnitude(value);
    const V nearest = magnitude < kWhole ? magnitude + kWhole - kWhole : magnitude;
    const V inner = nearest > magnitude ? nearest - 1 : nearest;
    const V outer = nearest < magnitude ? nearest + 1 : nearest;
    V whole = nearest;
    if (mode == RoundMode::CAST_FLOOR) whole = value < 0 ? outer : inner;
    if (mode == RoundMode::CAST_CEIL) whole = value < 0 ? inner : outer;
    if (mode == RoundMode::CAST_ROUND) whole = magnitude - inner >= 0.5f ? outer : inner;
    if (mode == RoundMode::CAST_TRUNC) whole = inner;
    return BitCast<V>(BitCast<WordsOf<V>>(whole) | (BitCast<WordsOf<V>>(value) & INT32_MIN));
}

template <typename V>
auto Holds(AscendC::CMPMODE mode, V a, V b) {
    using AscendC::CMPMODE;
    if (mode == CMPMODE::LT) return a < b;
    if (mode == CMPMODE::GT) return a > b;
    if (mode == CMPMODE::LE) return a <= b;
    if (mode == CMPMODE::GE) return a >= b;
    return mode == CMPMODE::EQ ? a == b : a != b;
}

// One step of a reduction. Of two equal values the first wins, and a NaN always does.
template <Op op, typename V>
V Combined(V first, V second) {
    if constexpr (op == Op::kAdd) return first + second;
    return op == Op::kMax ? Larger(second, first) : Smaller(second, first);
}

// Whether a formula uses the one-letter variable.
constexpr bool Mentions(std::string_view formula, char variable) {
    const auto isLetter = [&](size_t at) { return at < formula.size() && formula[at] >= 'a' && formula[at] <= 'z'; };
    for (size_t at = 0; at < formula.size(); ++at) {
        if (formula[at] == variable && !isLetter(at - 1) && !isLetter(at + 1)) return true;
    }
    return false;
}

enum class Form { UNARY, BINARY, BITWISE, WIDE_BINARY, SCALAR, WIDE_SCALAR, ROUTINE, BINARY_ROUTINE };

// A row of the instruction table. T is the type of the result's elements.
template <Op op>
struct RuleOf;

#define ASCENDSTEP_DEFINE(name, form, formula, ...)                       \
    template <>                                                           \
    struct RuleOf<Op::k##name> {                                          \
        using Supported = Types<__VA_ARGS__>;                             \
        static constexpr Form kForm = Form::form;                         \
        static constexpr bool kReadsDst = Mentions(#formula, 'd');        \
        template <typename T, typename V>                                 \
        static V Apply(V a, [[maybe_unused]] V b, [[maybe_unused]] V d) { \
            return formula;                                               \
        }                                                                 \
    };
ASCENDSTEP_INSTRUCTIONS(ASCENDSTEP_DEFINE)
#undef ASCENDSTEP_DEFINE

}  // namespace ascendstep::aicore
