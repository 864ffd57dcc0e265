// Conversions on the vector unit.
#pragma once

#include "ascendstep/ascendc/lanes.h"
#include "ascendstep/ascendc/modes.h"

namespace ascendstep::aicore {

// Sets of RoundMode, a bit for each.
inline constexpr uint8_t kModeNone = 0b0000001;
inline constexpr uint8_t kModesRounding = 0b0111110;
inline constexpr uint8_t kModeOdd = 0b1000000;

// The conversions that Atlas A2 has: from, to, and the modes that work.
// clang-format off
#define ASCENDSTEP_CASTS(X)                                            \
    X(half,       float,      kModeNone)                               \
    X(half,       int8_t,     kModeNone | kModesRounding)              \
    X(half,       uint8_t,    kModeNone | kModesRounding)              \
    X(half,       int16_t,    kModesRounding)                          \
    X(half,       int32_t,    kModesRounding)                          \
    X(bfloat16_t, float,      kModeNone)                               \
    X(bfloat16_t, int32_t,    kModesRounding)                          \
    X(float,      half,       kModeNone | kModesRounding | kModeOdd)   \
    X(float,      bfloat16_t, kModesRounding)                          \
    X(float,      float,      kModesRounding)                          \
    X(float,      int16_t,    kModesRounding)                          \
    X(float,      int32_t,    kModesRounding)                          \
    X(float,      int64_t,    kModesRounding)                          \
    X(int8_t,     half,       kModeNone)                               \
    X(uint8_t,    half,       kModeNone)                               \
    X(int16_t,    half,       kModeNone | kModesRounding)              \
    X(int16_t,    float,      kModeNone)                               \
    X(int32_t,    half,       kModeNone | kModesRounding | kModeOdd)   \
    X(int32_t,    float,      kModeNone | kModesRounding)              \
    X(int32_t,    int16_t,    kModeNone)                               \
    X(int32_t,    int64_t,    kModeNone)                               \
    X(int64_t,    float,      kModesRounding)                          \
    X(int64_t,    int32_t,    kModeNone)
// clang-format on

constexpr uint8_t CastModes(Type from, Type to) {
#define ASCENDSTEP_MATCH(From, To, modes) \
    if (from == kTypeOf<From> && to == kTypeOf<To>) return modes;
    ASCENDSTEP_CASTS(ASCENDSTEP_MATCH)
#undef ASCENDSTEP_MATCH
    return 0;
}

// CANN compiles a Cast between any two types, so one that the chip lacks is reported when it is reached.
void Convert(const Site& site, AscendC::RoundMode mode, const Lanes& lanes, const Operand& dst, const Operand& src);
[[noreturn]] void Refuse4Bits(const Site& site);

}  // namespace ascendstep::aicore

namespace AscendC {

// The factor by which a Cast from int32_t to half multiplies. That Cast ignores its mode.
void SetDeqScale(half scale);

template <typename To, typename From>
void Cast(const LocalTensor<To>& dst, const LocalTensor<From>& src, RoundMode mode, uint32_t count, ASCENDSTEP_CALLER) {
    if constexpr (aicore::Types<To, From>::template kHas<int4b_t>) aicore::Refuse4Bits({"Cast", caller});
    ASCENDSTEP_TRY_SIMD(Convert(count, mode, dst, src));
    aicore::Convert({"Cast", caller}, mode, aicore::Lanes::Count(count), dst, src);
}

template <typename To, typename From, bool isSetMask = true>
void Cast(const LocalTensor<To>& dst, const LocalTensor<From>& src, RoundMode mode, aicore::Mask mask, int64_t repeats,
          const UnaryRepeatParams& params, ASCENDSTEP_CALLER) {
    if constexpr (aicore::Types<To, From>::template kHas<int4b_t>) aicore::Refuse4Bits({"Cast", caller});
    aicore::Convert({"Cast", caller}, mode, aicore::Lanes::Repeat(mask, repeats, isSetMask), ASCENDSTEP_STRIDED(dst),
                    ASCENDSTEP_STRIDED(src));
}

}  // namespace AscendC
