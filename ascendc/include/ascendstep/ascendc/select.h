// Comparisons, which give a bit for each element, and Select, which reads such bits.
#pragma once

#include "ascendstep/ascendc/lanes.h"
#include "ascendstep/ascendc/modes.h"

namespace ascendstep::aicore {

// The second input of a comparison or a selection: a tensor if there is one, else the bits of a scalar.
struct Second {
    Second(const Operand& operand) : tensor(&operand) {}
    Second(uint64_t bits) : scalar(bits) {}

    const Operand* tensor = nullptr;
    uint64_t scalar = 0;
};

void CompareLanes(const Site& site, AscendC::CMPMODE mode, const Lanes& lanes, const Local& dst, const Operand& src0,
                  const Second& src1);
void SelectLanes(const Site& site, AscendC::SELMODE mode, const Lanes& lanes, const Operand& dst, const Local& bits,
                 const Operand& src0, const Second& src1);

template <typename T, typename Bits>
void RequireCompare([[maybe_unused]] const Caller& caller) {
    ASCENDSTEP_EXPECT_TYPE(Compare, T, half, float, int32_t);
    static_assert(std::is_integral_v<Bits>, "Compare writes its bits to a tensor of integers");
}

template <typename T, typename Bits>
void RequireSelect([[maybe_unused]] const Caller& caller) {
    ASCENDSTEP_EXPECT_TYPE(Select, T, half, float);
    static_assert(std::is_integral_v<Bits>, "Select reads its bits from a tensor of integers");
}

}  // namespace ascendstep::aicore

namespace AscendC {

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             uint32_t count, ASCENDSTEP_CALLER) {
    aicore::RequireCompare<T, U>(caller);
    ASCENDSTEP_TRY_SIMD(Compare(count, mode, dst, src0, src1));
    aicore::CompareLanes({"Compare", caller}, mode, aicore::Lanes::Count(count), PlaceOf(dst), src0,
                         aicore::Operand(src1));
}

template <typename T, typename U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             aicore::Mask mask, int64_t repeats, const BinaryRepeatParams& params, ASCENDSTEP_CALLER) {
    aicore::RequireCompare<T, U>(caller);
    aicore::CompareLanes({"Compare", caller}, mode, aicore::Lanes::Repeat(mask, repeats, isSetMask), PlaceOf(dst),
                         ASCENDSTEP_STRIDED(src0), ASCENDSTEP_STRIDED(src1));
}

template <typename T, typename U>
void CompareScalar(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, uint32_t count,
                   ASCENDSTEP_CALLER) {
    aicore::RequireCompare<T, U>(caller);
    ASCENDSTEP_TRY_SIMD(Compare(count, mode, dst, src, scalar));
    aicore::CompareLanes({"CompareScalar", caller}, mode, aicore::Lanes::Count(count), PlaceOf(dst), src,
                         aicore::BitsOf(scalar));
}

template <typename T, typename U, bool isSetMask = true>
void CompareScalar(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, aicore::Mask mask,
                   int64_t repeats, const UnaryRepeatParams& params, ASCENDSTEP_CALLER) {
    aicore::RequireCompare<T, U>(caller);
    aicore::CompareLanes({"CompareScalar", caller}, mode, aicore::Lanes::Repeat(mask, repeats, isSetMask), PlaceOf(dst),
                         ASCENDSTEP_STRIDED(src), aicore::BitsOf(scalar));
}

// CANN 9's name for CompareScalar.
template <typename T, typename U>
void Compares(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, uint32_t count,
              ASCENDSTEP_CALLER) {
    CompareScalar(dst, src, scalar, mode, count, caller);
}

template <typename T, typename U, bool isSetMask = true>
void Compares(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, aicore::Mask mask,
              int64_t repeats, const UnaryRepeatParams& params, ASCENDSTEP_CALLER) {
    CompareScalar<T, U, isSetMask>(dst, src, scalar, mode, mask, repeats, params, caller);
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, uint32_t count, ASCENDSTEP_CALLER) {
    aicore::RequireSelect<T, U>(caller);
    ASCENDSTEP_TRY_SIMD(Select(count, dst, bits, src0, src1));
    aicore::SelectLanes({"Select", caller}, mode, aicore::Lanes::Count(count), dst, PlaceOf(bits), src0,
                        aicore::Operand(src1));
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, T scalar, SELMODE mode,
            uint32_t count, ASCENDSTEP_CALLER) {
    aicore::RequireSelect<T, U>(caller);
    ASCENDSTEP_TRY_SIMD(Select(count, dst, bits, src0, scalar));
    aicore::SelectLanes({"Select", caller}, mode, aicore::Lanes::Count(count), dst, PlaceOf(bits), src0,
                        aicore::BitsOf(scalar));
}

template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, aicore::Mask mask, int64_t repeats,
            const BinaryRepeatParams& params, ASCENDSTEP_CALLER) {
    aicore::RequireSelect<T, U>(caller);
    aicore::SelectLanes({"Select", caller}, mode, aicore::Lanes::Repeat(mask, repeats), ASCENDSTEP_STRIDED(dst),
                        PlaceOf(bits), ASCENDSTEP_STRIDED(src0), ASCENDSTEP_STRIDED(src1));
}

template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, T scalar, SELMODE mode,
            aicore::Mask mask, int64_t repeats, const BinaryRepeatParams& params, ASCENDSTEP_CALLER) {
    aicore::RequireSelect<T, U>(caller);
    aicore::SelectLanes({"Select", caller}, mode, aicore::Lanes::Repeat(mask, repeats), ASCENDSTEP_STRIDED(dst),
                        PlaceOf(bits), ASCENDSTEP_STRIDED(src0), aicore::BitsOf(scalar));
}

}  // namespace AscendC
