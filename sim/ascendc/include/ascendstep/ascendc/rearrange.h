// Calls that fill a tensor, or move its elements about.
#pragma once

#include "ascendstep/ascendc/lanes.h"

namespace ascendstep::aicore {

void Fill(const Site& site, const Lanes& lanes, const Operand& dst, uint64_t scalar);
void FillWithIndices(const Site& site, const Operand& dst, double first, uint32_t count);
void CopyLanes(const Site& site, const Lanes& lanes, const Operand& dst, const Operand& src);
void GatherLanes(const Site& site, const Lanes& lanes, const Operand& dst, const Local& src, const Local& offsets,
                 uint32_t base);
void BroadcastToBlocks(const Site& site, int64_t repeats, const Operand& dst, const Local& src);
void TransposeTile(const Site& site, const Local& dst, const Local& src);

}  // namespace ascendstep::aicore

#define ASCENDSTEP_REQUIRE_MOVABLE(name) \
    ASCENDSTEP_REQUIRE_TYPE(name, T, half, bfloat16_t, float, int16_t, uint16_t, int32_t, uint32_t)

namespace AscendC {

struct CopyRepeatParams {
    CopyRepeatParams() = default;
    CopyRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint16_t dstRepeat, uint16_t srcRepeat)
        : dstStride(dstBlock), srcStride(srcBlock), dstRepeatSize(dstRepeat), srcRepeatSize(srcRepeat) {}

    uint16_t dstStride = 0;
    uint16_t srcStride = 0;
    uint16_t dstRepeatSize = DEFAULT_REPEAT_STRIDE;
    uint16_t srcRepeatSize = DEFAULT_REPEAT_STRIDE;
};

struct BrcbRepeatParams {
    BrcbRepeatParams() = default;
    BrcbRepeatParams(uint16_t dstBlock, uint16_t dstRepeat) : dstBlkStride(dstBlock), dstRepStride(dstRepeat) {}

    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint16_t dstRepStride = DEFAULT_REPEAT_STRIDE;
};

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, int32_t count, ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_MOVABLE(Duplicate);
    aicore::Fill({"Duplicate", caller}, aicore::Lanes::Count(count), dst, aicore::BitsOf(scalar));
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, aicore::Mask mask, int64_t repeats, uint16_t blockStride,
               uint8_t repeatStride, ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_MOVABLE(Duplicate);
    aicore::Fill({"Duplicate", caller}, aicore::Lanes::Repeat(mask, repeats, isSetMask),
                 {dst, blockStride, repeatStride}, aicore::BitsOf(scalar));
}

template <typename T>
void CreateVecIndex(LocalTensor<T> dst, const T& first, uint32_t count, ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_TYPE(CreateVecIndex, T, half, float, int16_t, int32_t);
    aicore::FillWithIndices({"CreateVecIndex", caller}, dst, static_cast<double>(first), count);
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, aicore::Mask mask, int64_t repeats,
          const CopyRepeatParams& params, ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_MOVABLE(Copy);
    aicore::CopyLanes({"Copy", caller}, aicore::Lanes::Repeat(mask, repeats, isSetMask),
                      {dst, params.dstStride, params.dstRepeatSize}, {src, params.srcStride, params.srcRepeatSize});
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& byteOffsets,
            uint32_t base, uint32_t count, ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_MOVABLE(Gather);
    aicore::GatherLanes({"Gather", caller}, aicore::Lanes::Count(count), dst, PlaceOf(src), PlaceOf(byteOffsets), base);
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& byteOffsets,
            uint32_t base, aicore::Mask mask, int64_t repeats, uint16_t dstRepStride, ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_MOVABLE(Gather);
    aicore::GatherLanes({"Gather", caller}, aicore::Lanes::Repeat(mask, repeats), {dst, 1, dstRepStride}, PlaceOf(src),
                        PlaceOf(byteOffsets), base);
}

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, const BrcbRepeatParams& params,
          ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_MOVABLE(Brcb);
    aicore::BroadcastToBlocks({"Brcb", caller}, repeats, ASCENDSTEP_STRIDED(dst), PlaceOf(src));
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_TYPE(Transpose, T, half, int16_t, uint16_t);
    aicore::TransposeTile({"Transpose", caller}, PlaceOf(dst), PlaceOf(src));
}

}  // namespace AscendC
