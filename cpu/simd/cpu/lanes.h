// One SIMD register of each element type, and the operations that the compiler's vector extensions lack.
#pragma once

#include <cstdint>
#include <cstring>

#if defined(__AVX2__)
// GCC 12 warns about the deliberately undefined operands inside its own AVX-512 header.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#pragma GCC diagnostic ignored "-Wuninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#elif defined(__aarch64__)
// Arm has global types of the same names as Ascend C's.
#pragma push_macro("bfloat16_t")
#undef bfloat16_t
#define bfloat16_t neon_bfloat16_t
#define float16_t neon_float16_t
#include <arm_neon.h>
#undef float16_t
#pragma pop_macro("bfloat16_t")
#endif

#include "ascendstep/ascendc/floats.h"

namespace ascendstep::lanes {

#if defined(__AVX512F__)
constexpr int kCount = 16;
#elif defined(__AVX2__)
constexpr int kCount = 8;
#else
constexpr int kCount = 4;
#endif

using F32 = float __attribute__((vector_size(4 * kCount)));
using U32 = uint32_t __attribute__((vector_size(4 * kCount)));
using I32 = int32_t __attribute__((vector_size(4 * kCount)));
using U16 = uint16_t __attribute__((vector_size(2 * kCount)));
using U8 = uint8_t __attribute__((vector_size(kCount)));
using U64 = uint64_t __attribute__((vector_size(4 * kCount)));

using aicore::BitCast;

// Shorten and ShortenToBytes take only values that fit. ShiftedRight takes up to 32 bits, as the chip does.

// Subtracting zero, unlike adding it, keeps the sign of -0.
inline F32 Broadcast(float value) { return value - F32{}; }
inline U32 Broadcast(uint32_t value) { return value - U32{}; }

inline U32 Indices() {
    constexpr uint32_t kIndices[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    U32 indices;
    std::memcpy(&indices, kIndices, sizeof(indices));
    return indices;
}

#if defined(__AVX512F__)

inline F32 Root(F32 x) { return _mm512_sqrt_ps(x); }
inline F32 FromHalf(U16 x) { return _mm512_cvtph_ps(BitCast<__m256i>(x)); }
inline U16 ToHalf(F32 x) { return BitCast<U16>(_mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT)); }
inline U32 Extend(U16 x) { return BitCast<U32>(_mm512_cvtepu16_epi32(BitCast<__m256i>(x))); }
inline U16 Shorten(U32 x) { return BitCast<U16>(_mm512_cvtepi32_epi16(BitCast<__m512i>(x))); }
inline U32 Extend(U8 x) { return BitCast<U32>(_mm512_cvtepu8_epi32(BitCast<__m128i>(x))); }
inline U8 ShortenToBytes(U32 x) { return BitCast<U8>(_mm512_cvtepi32_epi8(BitCast<__m512i>(x))); }
inline U32 ShiftedRight(U32 x, U32 bits) {
    return BitCast<U32>(_mm512_srlv_epi32(BitCast<__m512i>(x), BitCast<__m512i>(bits)));
}
inline U64 MultiplyLowWords(U64 a, U64 b) {
    return BitCast<U64>(_mm512_mul_epu32(BitCast<__m512i>(a), BitCast<__m512i>(b)));
}

#elif defined(__AVX2__)

inline F32 Root(F32 x) { return _mm256_sqrt_ps(x); }
inline F32 FromHalf(U16 x) { return _mm256_cvtph_ps(BitCast<__m128i>(x)); }
inline U16 ToHalf(F32 x) { return BitCast<U16>(_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT)); }
inline U32 Extend(U16 x) { return BitCast<U32>(_mm256_cvtepu16_epi32(BitCast<__m128i>(x))); }
inline U16 Shorten(U32 x) {
    const auto words = BitCast<__m256i>(x);
    return BitCast<U16>(_mm_packus_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)));
}
inline U32 Extend(U8 x) { return BitCast<U32>(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(BitCast<int64_t>(x)))); }
inline U8 ShortenToBytes(U32 x) {
    const auto shorts = BitCast<__m128i>(Shorten(x));
    return BitCast<U8>(_mm_cvtsi128_si64(_mm_packus_epi16(shorts, shorts)));
}
inline U32 ShiftedRight(U32 x, U32 bits) {
    return BitCast<U32>(_mm256_srlv_epi32(BitCast<__m256i>(x), BitCast<__m256i>(bits)));
}
inline U64 MultiplyLowWords(U64 a, U64 b) {
    return BitCast<U64>(_mm256_mul_epu32(BitCast<__m256i>(a), BitCast<__m256i>(b)));
}

#else

inline U32 Extend(U16 x) { return __builtin_convertvector(x, U32); }
inline U16 Shorten(U32 x) { return __builtin_convertvector(x, U16); }
inline U32 Extend(U8 x) { return __builtin_convertvector(x, U32); }
inline U8 ShortenToBytes(U32 x) { return __builtin_convertvector(x, U8); }
inline U32 ShiftedRight(U32 x, U32 bits) { return bits < 32 ? x >> (bits & 31) : U32{}; }
inline U64 MultiplyLowWords(U64 a, U64 b) { return (a & 0xFFFFFFFF) * (b & 0xFFFFFFFF); }

#if defined(__aarch64__)

inline F32 Root(F32 x) { return vsqrtq_f32(x); }
inline F32 FromHalf(U16 x) { return vcvt_f32_f16(BitCast<float16x4_t>(x)); }
inline U16 ToHalf(F32 x) { return BitCast<U16>(vcvt_f16_f32(x)); }

#else

inline F32 Root(F32 x) {
    return F32{__builtin_sqrtf(x[0]), __builtin_sqrtf(x[1]), __builtin_sqrtf(x[2]), __builtin_sqrtf(x[3])};
}

inline F32 FromHalf(U16 x) {
    const U32 bits = Extend(x);
    const U32 magnitude = bits & 0x7FFF;
    const U32 normal = (magnitude << 13) + ((127U - 15U) << 23);
    const auto subnormal = BitCast<U32>(__builtin_convertvector(BitCast<I32>(magnitude), F32) * 0x1p-24f);
    const U32 wide = magnitude < 0x400 ? subnormal : magnitude >= 0x7C00 ? normal | 0x7F800000 : normal;
    return BitCast<F32>(wide | (bits & 0x8000) << 16);
}

inline U16 ToHalf(F32 x) {
    const auto bits = BitCast<U32>(x);
    const U32 magnitude = bits & 0x7FFFFFFF;
    const U32 normal = (magnitude - ((127U - 15U) << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    // Beside 0.5, a float's last place is worth 2^-24, so the addition rounds to a subnormal half.
    const U32 subnormal = BitCast<U32>(BitCast<F32>(magnitude) + 0.5f) - BitCast<uint32_t>(0.5f);
    const U32 beyond = magnitude > 0x7F800000 ? Broadcast(0x7E00U) : Broadcast(0x7C00U);
    const U32 narrow = magnitude < BitCast<uint32_t>(0x1p-14f)  ? subnormal
                       : magnitude < BitCast<uint32_t>(0x1p16f) ? normal
                                                                : beyond;
    return Shorten(narrow | (bits >> 16 & 0x8000));
}

#endif
#endif

inline I32 ShiftedRight(I32 x, I32 bits) { return x >> (bits < 31 ? bits : 31); }

inline F32 FromBfloat16(U16 x) { return BitCast<F32>(Extend(x) << 16); }

// To nearest, ties to even. A NaN skips the rounding, which could carry it into an infinity or a zero.
inline U16 ToBfloat16(F32 x) {
    const auto bits = BitCast<U32>(x);
    return Shorten((x == x ? bits + 0x7FFF + (bits >> 16 & 1) : bits | 0x400000) >> 16);
}

// Bit i is 1 if a comparison held in lane i.
inline uint32_t BitsWhere(I32 holds) {
#if defined(__AVX512F__)
    return _mm512_movepi32_mask(BitCast<__m512i>(holds));
#elif defined(__AVX2__)
    return _mm256_movemask_ps(BitCast<F32>(holds));
#else
    const U32 bits = BitCast<U32>(holds) & Broadcast(1U) << Indices();
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

// Lane i comes from `set` if bit i is 1.
inline F32 Blend(uint32_t bits, F32 set, F32 clear) {
#if defined(__AVX512F__)
    return _mm512_mask_blend_ps(static_cast<__mmask16>(bits), clear, set);
#else
    return (Broadcast(bits) & Broadcast(1U) << Indices()) != 0 ? set : clear;
#endif
}

// A store that neither fetches its cache line first nor leaves it in the cache. It takes whole, aligned pieces.
constexpr size_t kUncachedPiece = 16;
#if defined(__AVX2__)
constexpr bool kHasUncachedStores = true;

template <typename Lanes>
inline void StoreUncached(uint8_t* to, const Lanes& lanes) {
    struct Pieces {
        __m128i each[sizeof(Lanes) / kUncachedPiece];
    };
    auto* next = reinterpret_cast<__m128i*>(to);
    for (const __m128i piece : BitCast<Pieces>(lanes).each) _mm_stream_si128(next++, piece);
}

// Other threads may not see such stores until this.
inline void FinishUncachedStores() { _mm_sfence(); }
#else
constexpr bool kHasUncachedStores = false;

template <typename Lanes>
void StoreUncached(uint8_t* to, const Lanes& lanes);
inline void FinishUncachedStores() {}
#endif

}  // namespace ascendstep::lanes

// formulas.h must see these, so it comes after this file.
namespace ascendstep::aicore {
using lanes::Root;
using lanes::ShiftedRight;
}  // namespace ascendstep::aicore
