// Arithmetic on the scalar unit, and type traits.
#pragma once

#include <utility>

#include "ascendstep/ascendc/base.h"
#include "ascendstep/ascendc/modes.h"

namespace ascendstep::aicore {

void ConvertScalar(const Site& site, AscendC::RoundMode mode, Type to, void* result, Type from, const void* value);

}  // namespace ascendstep::aicore

// CANN's compiler has these two built in. A kernel's own, and those of std, are more specialised and so take priority.
template <typename A, typename B>
constexpr auto min(A a, B b) -> std::decay_t<decltype(a < b ? a : b)> {
    return b < a ? b : a;
}

template <typename A, typename B>
constexpr auto max(A a, B b) -> std::decay_t<decltype(a < b ? a : b)> {
    return a < b ? b : a;
}

namespace AscendC {

namespace Std {

using namespace std;

template <typename A, typename B>
constexpr auto min(A a, B b) {
    return ::min(a, b);
}

template <typename A, typename B>
constexpr auto max(A a, B b) {
    return ::max(a, b);
}

template <typename...>
inline constexpr bool always_false_v = false;

}  // namespace Std

template <typename T, typename U>
struct IsSameType : std::is_same<T, U> {};

template <bool condition, typename T, typename U>
struct Conditional : std::conditional<condition, T, U> {};

template <typename T>
using PrimT = T;

template <typename T, typename... Supported>
constexpr bool SupportType() {
    return aicore::Types<Supported...>::template kHas<T>;
}

constexpr uint32_t DivCeil(uint32_t value, uint32_t unit) { return (value + unit - 1) / unit; }
constexpr uint32_t Ceil(uint32_t value, uint32_t unit) { return DivCeil(value, unit); }
constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return DivCeil(value, unit) * unit; }
constexpr int32_t CeilDivision(int32_t value, int32_t unit) { return unit == 0 ? 0 : (value + unit - 1) / unit; }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

inline int64_t ScalarCountLeadingZero(uint64_t value) { return value ? __builtin_clzll(value) : 64; }

template <int bit>
int64_t ScalarGetCountOfValue(uint64_t value) {
    return __builtin_popcountll(bit ? value : ~value);
}

// The place of the lowest such bit, or -1.
template <int bit>
int64_t ScalarGetSFFValue(uint64_t value) {
    return __builtin_ffsll(static_cast<int64_t>(bit ? value : ~value)) - 1;
}

template <typename From, typename To, RoundMode mode>
To ScalarCast(From value, ASCENDSTEP_CALLER) {
    To result;
    aicore::ConvertScalar({"ScalarCast", caller}, mode, aicore::kTypeOf<To>, &result, aicore::kTypeOf<From>, &value);
    return result;
}

// CANN 9's names for ScalarCast, ToFloat and ToBfloat16.
template <typename From, typename To, RoundMode mode>
To Cast(From value, ASCENDSTEP_CALLER) {
    return ScalarCast<From, To, mode>(value, caller);
}

inline float Cast(const bfloat16_t& value) { return ToFloat(value); }
inline bfloat16_t Cast(const float& value) { return ToBfloat16(value); }

}  // namespace AscendC
