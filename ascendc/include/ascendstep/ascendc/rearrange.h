// Calls that fill a tensor, or move its elements about.
#pragma once

#include "ascendstep/ascendc/lanes.h"

namespace ascendstep::aicore {

void Fill(const Site& site, const Lanes& lanes, const Operand& dst, uint64_t scalar);
void FillWithIndices(const Site& site, const Operand& dst, double first, uint32_t count);
void CopyLanes(const Site& site, const Lanes& lanes, const Operand& dst, const Operand& src);
void GatherLanes(const Site& site, const Lanes& lanes, const Operand& dst, const Local& src, const Local& offsets,
                 uint32_t base);
// Which lanes GatherMask keeps: one of seven fixed patterns, or the bits of a tensor.
struct Pattern {
    Pattern(uint8_t number) : fixed(number) {}
    template <typename U>
    Pattern(const AscendC::LocalTensor<U>& tensor) : bits(PlaceOf(tensor)), isFixed(false) {}

    Local bits;
    uint8_t fixed = 0;
    bool isFixed = true;
};

// Returns how many lanes it kept.
uint64_t CompactLanes(const Site& site, const Local& dst, const Operand& src, const Pattern& pattern,
                      uint32_t patternStride, uint32_t lanes, uint32_t repeats);
void BroadcastToBlocks(const Site& site, int64_t repeats, const Operand& dst, const Local& src);
void GatherBlocks(const Site& site, int64_t repeats, const Operand& dst, const Local& src, const Local& offsets);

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
    BrcbRepeatParams(uint16_t dstBlock, uint16_t dstRepeat) : dstRepStride(dstRepeat), dstBlkStride(dstBlock) {}

    uint32_t reservedHead = 0;
    uint16_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t reservedTail[6] = {};
};

struct GatherMaskParams {
    GatherMaskParams() = default;
    GatherMaskParams(uint8_t src0Block, uint16_t repeats, uint16_t src0Repeat, uint8_t src1Repeat)
        : src0BlockStride(src0Block),
          repeatTimes(repeats),
          src0RepeatStride(src0Repeat),
          src1RepeatStride(src1Repeat) {}

    uint8_t src0BlockStride = DEFAULT_BLK_STRIDE;
    uint16_t repeatTimes = 0;
    uint16_t src0RepeatStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src1RepeatStride = DEFAULT_REPEAT_STRIDE;
};

struct GatherRepeatParams {
    GatherRepeatParams() = default;
    GatherRepeatParams(uint8_t dstBlock, uint8_t dstRepeat) : dstRepStride(dstRepeat), dstBlkStride(dstBlock) {}

    uint16_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t dstBlkStride = DEFAULT_BLK_STRIDE;
};

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, int32_t count, ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_MOVABLE(Duplicate);
    ASCENDSTEP_TRY_SIMD(Fill(count, dst, scalar));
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
    ASCENDSTEP_TRY_SIMD(FillWithIndices(count, dst, first));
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
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& byteOffsets,
             int64_t repeats, const GatherRepeatParams& params, ASCENDSTEP_CALLER) {
    aicore::GatherBlocks({"Gatherb", caller}, repeats, ASCENDSTEP_STRIDED(dst), PlaceOf(src), PlaceOf(byteOffsets));
}

// If `isCounted`, a repeat has `count` lanes and not 256 bytes.
template <typename T, typename U = void>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const aicore::Pattern& pattern, bool isCounted,
                uint32_t count, const GatherMaskParams& params, uint64_t& kept, ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_MOVABLE(GatherMask);
    kept = aicore::CompactLanes(
        {"GatherMask", caller}, PlaceOf(dst), {src, params.src0BlockStride, params.src0RepeatStride}, pattern,
        params.src1RepeatStride, isCounted ? count : ONE_REPEAT_BYTE_SIZE / sizeof(T), params.repeatTimes);
}

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, const BrcbRepeatParams& params,
          ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_MOVABLE(Brcb);
    ASCENDSTEP_TRY_SIMD(BroadcastToBlocks(repeats, params.dstBlkStride, dst, src));
    aicore::BroadcastToBlocks({"Brcb", caller}, repeats, ASCENDSTEP_STRIDED(dst), PlaceOf(src));
}

}  // namespace AscendC
