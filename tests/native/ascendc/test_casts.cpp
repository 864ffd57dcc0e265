// Conversions.
#include <cmath>

#include "bench.h"

using ascendstep::aicore::BitCast;

template <typename To, typename From>
static To Casted(Bench& k, From value, RoundMode mode) {
    k.a.ReinterpretCast<From>().SetValue(0, value);
    PipeBarrier<PIPE_ALL>();
    Cast(k.b.ReinterpretCast<To>(), k.a.ReinterpretCast<From>(), mode, 1);
    return ValueAt(k.b.ReinterpretCast<To>(), 0);
}

// Every finite value survives the round trip, and the point midway to its successor goes to the even one of the two.
template <typename T, typename Widen>
static void CheckEveryValue(uint16_t infinity, Widen widen) {
    for (uint16_t bits = 0; bits < infinity; ++bits) {
        const float value = widen(BitCast<T>(bits));
        CHECK_EQ(T(value).bits, bits);
        CHECK_EQ(T(-value).bits, bits | 0x8000);
        if (bits + 1 == infinity) break;
        const float midway = value + (widen(BitCast<T>(static_cast<uint16_t>(bits + 1))) - value) / 2;
        CHECK_EQ(T(midway).bits, bits + bits % 2);
        CHECK_EQ(T(std::nextafter(midway, 0.0f)).bits, bits);
        CHECK_EQ(T(std::nextafter(midway, INFINITY)).bits, bits + 1);
    }
    CHECK_EQ(widen(T(INFINITY)), INFINITY);
    CHECK(std::isnan(widen(T(BitCast<float>(0x7F800001)))));
    CHECK(std::isnan(widen(T(BitCast<float>(0xFFFFFFFF)))));
}

TEST(EveryHalf) {
    CheckEveryValue<half>(0x7C00, [](half value) { return static_cast<float>(value); });
    CHECK_EQ(half(1).bits, 0x3C00);
    CHECK_EQ(half(0x1p-24).bits, 1);
    CHECK_EQ(half(65519).bits, 0x7BFF);
    CHECK_EQ(half(65520).bits, 0x7C00);
}

TEST(EveryBfloat16) {
    CheckEveryValue<bfloat16_t>(0x7F80, ToFloat);
    CHECK_EQ(ToBfloat16(1).bits, 0x3F80);
}

CLEAN(RoundingModes) {
    // 2.5 and -2.5 to integers; 2049, 2051 and -2049 to halves, which are 2 apart there.
    const std::pair<RoundMode, std::array<int, 5>> modes[] = {
        {RoundMode::CAST_RINT, {2, -2, 2048, 2052, -2048}},  {RoundMode::CAST_FLOOR, {2, -3, 2048, 2050, -2050}},
        {RoundMode::CAST_CEIL, {3, -2, 2050, 2052, -2048}},  {RoundMode::CAST_ROUND, {3, -3, 2050, 2052, -2050}},
        {RoundMode::CAST_TRUNC, {2, -2, 2048, 2050, -2048}},
    };
    for (const auto& [mode, expected] : modes) {
        CHECK_EQ(Casted<int32_t>(k, 2.5f, mode), expected[0]);
        CHECK_EQ(Casted<float>(k, -2.5f, mode), expected[1]);
        CHECK_EQ(Casted<half>(k, 2049.0f, mode), expected[2]);
        CHECK_EQ(Casted<half>(k, int16_t{2051}, mode), expected[3]);
        CHECK_EQ(Casted<half>(k, -2049.0f, mode), expected[4]);
    }
    CHECK_EQ(Casted<half>(k, 2048.5f, RoundMode::CAST_ODD), 2050);
    CHECK_EQ(ToFloat(Casted<bfloat16_t>(k, 257.0f, RoundMode::CAST_CEIL)), 258);
    CHECK_EQ(Casted<float>(k, (int64_t{1} << 60) + 1, RoundMode::CAST_CEIL), 0x1.000002p60f);
}

CLEAN(CastsOutOfRange) {
    CHECK_EQ(Casted<int32_t>(k, 3e9f, RoundMode::CAST_RINT), INT32_MAX);
    CHECK_EQ(Casted<int16_t>(k, -70000, RoundMode::CAST_NONE), INT16_MIN);
    CHECK_EQ(int{Casted<uint8_t>(k, half(-3), RoundMode::CAST_NONE)}, 0);
    CHECK_EQ(Casted<half>(k, 1e5f, RoundMode::CAST_RINT), INFINITY);
}

TWINS(OnlyALoneElementWidensInPlace, "overlap", "Cast") {
    const auto halves = k.Holding<half>({3, 4});
    Cast(halves.ReinterpretCast<float>(), halves, RoundMode::CAST_NONE, 1 + faulty);
    CHECK_EQ(ValueAt(halves.ReinterpretCast<float>(), 0), 3.0f);
}

CLEAN(NarrowInPlaceAndWidenFromTheUpperHalf) {
    const auto halves = k.a.ReinterpretCast<half>();
    k.Load();
    Cast(halves, k.a, RoundMode::CAST_NONE, kCount);
    PipeBarrier<PIPE_V>();
    DataCopy(halves[kCount], halves, kCount);
    PipeBarrier<PIPE_V>();
    Cast(k.a, halves[kCount], RoundMode::CAST_NONE, 64, 4, {1, 1, 8, 4});
    for (uint32_t i = 0; i < kCount; ++i) CHECK_EQ(ValueAt(k.a, i), i);
}
