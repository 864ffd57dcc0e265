// Sums, maxima and minima: of a tensor, of each repeat, of each block or of each pair.
#pragma once

#include "ascendstep/ascendc/instructions.h"
#include "ascendstep/ascendc/lanes.h"
#include "ascendstep/ascendc/modes.h"

namespace ascendstep::aicore {

enum class Group { kPair, kBlock, kRepeat };

// `dstStride` counts what one repeat writes.
void ReduceGroups(const Site& site, Op op, Group group, const Lanes& lanes, const Local& dst, uint32_t dstStride,
                  const Operand& src, AscendC::ReduceOrder order = AscendC::ReduceOrder::ORDER_ONLY_VALUE);
void ReduceAll(const Site& site, Op op, const Lanes& lanes, const Local& dst, const Operand& src, const Local& work,
               bool withIndex = false);
uint64_t ReadAccumulator(const Site& site);

}  // namespace ascendstep::aicore

#define ASCENDSTEP_REDUCE_PARTS(name, op, group)                                                          \
    template <typename T, bool isSetMask = true>                                                          \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, aicore::Mask mask,   \
              uint32_t dstRepStride, uint32_t srcBlkStride, uint32_t srcRepStride, ASCENDSTEP_CALLER) {   \
        ASCENDSTEP_REQUIRE_TYPE(name, T, half, float);                                                    \
        aicore::ReduceGroups({#name, caller}, aicore::Op::op, aicore::Group::group,                       \
                             aicore::Lanes::Repeat(mask, repeats, isSetMask), PlaceOf(dst), dstRepStride, \
                             {src, srcBlkStride, srcRepStride});                                          \
    }

#define ASCENDSTEP_REDUCE_EXTREME(op)                                                                                \
    template <typename T, bool isSetMask = true>                                                                     \
    void WholeReduce##op(const LocalTensor<T>& dst, const LocalTensor<T>& src, aicore::Mask mask, int32_t repeats,   \
                         uint32_t dstRepStride, uint32_t srcBlkStride, uint32_t srcRepStride,                        \
                         ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, ASCENDSTEP_CALLER) {                    \
        ASCENDSTEP_REQUIRE_TYPE(WholeReduce##op, T, half, float);                                                    \
        ASCENDSTEP_TRY_SIMD(ReduceRepeat<aicore::Op::k##op>(aicore::Lanes::Repeat(mask, repeats, isSetMask),         \
                                                            srcBlkStride, order, dst, src));                         \
        aicore::ReduceGroups({"WholeReduce" #op, caller}, aicore::Op::k##op, aicore::Group::kRepeat,                 \
                             aicore::Lanes::Repeat(mask, repeats, isSetMask), PlaceOf(dst), dstRepStride,            \
                             {src, srcBlkStride, srcRepStride}, order);                                              \
    }                                                                                                                \
    template <typename T>                                                                                            \
    void Reduce##op(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, int32_t count, \
                    bool withIndex = false, ASCENDSTEP_CALLER) {                                                     \
        ASCENDSTEP_REQUIRE_TYPE(Reduce##op, T, half, float);                                                         \
        aicore::ReduceAll({"Reduce" #op, caller}, aicore::Op::k##op, aicore::Lanes::Count(count), PlaceOf(dst), src, \
                          PlaceOf(work), withIndex);                                                                 \
    }                                                                                                                \
    template <typename T>                                                                                            \
    void Reduce##op(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,                \
                    aicore::Mask mask, int32_t repeats, uint32_t srcRepStride, bool withIndex = false,               \
                    ASCENDSTEP_CALLER) {                                                                             \
        ASCENDSTEP_REQUIRE_TYPE(Reduce##op, T, half, float);                                                         \
        aicore::ReduceAll({"Reduce" #op, caller}, aicore::Op::k##op, aicore::Lanes::Repeat(mask, repeats),           \
                          PlaceOf(dst), {src, 1, srcRepStride}, PlaceOf(work), withIndex);                           \
    }

namespace AscendC {

ASCENDSTEP_REDUCE_PARTS(PairReduceSum, kAdd, kPair)
ASCENDSTEP_REDUCE_PARTS(BlockReduceSum, kAdd, kBlock)
ASCENDSTEP_REDUCE_PARTS(BlockReduceMax, kMax, kBlock)
ASCENDSTEP_REDUCE_PARTS(BlockReduceMin, kMin, kBlock)
ASCENDSTEP_REDUCE_EXTREME(Max)
ASCENDSTEP_REDUCE_EXTREME(Min)

template <typename T, bool isSetMask = true>
void WholeReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, aicore::Mask mask, int32_t repeats,
                    uint32_t dstRepStride, uint32_t srcBlkStride, uint32_t srcRepStride, ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_TYPE(WholeReduceSum, T, half, float);
    ASCENDSTEP_TRY_SIMD(ReduceRepeat<aicore::Op::kAdd>(aicore::Lanes::Repeat(mask, repeats, isSetMask), srcBlkStride,
                                                       ReduceOrder::ORDER_ONLY_VALUE, dst, src));
    aicore::ReduceGroups({"WholeReduceSum", caller}, aicore::Op::kAdd, aicore::Group::kRepeat,
                         aicore::Lanes::Repeat(mask, repeats, isSetMask), PlaceOf(dst), dstRepStride,
                         {src, srcBlkStride, srcRepStride});
}

template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, int32_t count,
               ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_TYPE(ReduceSum, T, half, float);
    aicore::ReduceAll({"ReduceSum", caller}, aicore::Op::kAdd, aicore::Lanes::Count(count, isSetMask), PlaceOf(dst),
                      src, PlaceOf(work));
}

template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, aicore::Mask mask,
               int32_t repeats, uint32_t srcRepStride, ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_TYPE(ReduceSum, T, half, float);
    aicore::ReduceAll({"ReduceSum", caller}, aicore::Op::kAdd, aicore::Lanes::Repeat(mask, repeats), PlaceOf(dst),
                      {src, 1, srcRepStride}, PlaceOf(work));
}

// CANN 9's names for the calls above.
enum class ReduceType { SUM, MAX, MIN };

template <ReduceType type, typename T, typename U = T, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, aicore::Mask mask, int32_t repeats,
                  uint32_t dstRepStride, uint32_t srcBlkStride, uint32_t srcRepStride,
                  [[maybe_unused]] ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, ASCENDSTEP_CALLER) {
    if constexpr (type == ReduceType::SUM) {
        WholeReduceSum<T, isSetMask>(dst, src, mask, repeats, dstRepStride, srcBlkStride, srcRepStride, caller);
    } else {
        const auto reduce = type == ReduceType::MAX ? &WholeReduceMax<T, isSetMask> : &WholeReduceMin<T, isSetMask>;
        reduce(dst, src, mask, repeats, dstRepStride, srcBlkStride, srcRepStride, order, caller);
    }
}

template <ReduceType type, typename T, typename U = T, bool isSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, aicore::Mask mask, int32_t repeats,
                     uint32_t dstRepStride, uint32_t srcBlkStride, uint32_t srcRepStride, ASCENDSTEP_CALLER) {
    const auto extreme = type == ReduceType::MAX ? &BlockReduceMax<T, isSetMask> : &BlockReduceMin<T, isSetMask>;
    const auto reduce = type == ReduceType::SUM ? &BlockReduceSum<T, isSetMask> : extreme;
    reduce(dst, src, repeats, mask, dstRepStride, srcBlkStride, srcRepStride, caller);
}

template <ReduceType type, typename T, typename U = T, bool isSetMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, aicore::Mask mask, int32_t repeats,
                    uint32_t dstRepStride, uint32_t srcBlkStride, uint32_t srcRepStride, ASCENDSTEP_CALLER) {
    static_assert(type == ReduceType::SUM, "Atlas A2 can only add pairs");
    PairReduceSum<T, isSetMask>(dst, src, repeats, mask, dstRepStride, srcBlkStride, srcRepStride, caller);
}

// The sum that the count form of ReduceSum last made. With no type, its bits.
template <typename T = int64_t>
T GetAccVal(ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_TYPE(GetAccVal, T, half, float, int64_t);
    const uint64_t bits = aicore::ReadAccumulator({"GetAccVal", caller});
    T value;
    std::memcpy(static_cast<void*>(&value), &bits, sizeof(T));
    return value;
}

template <typename T>
T GetReduceRepeatSumSpr(ASCENDSTEP_CALLER) {
    return GetAccVal<T>(caller);
}

}  // namespace AscendC

#undef ASCENDSTEP_REDUCE_PARTS
#undef ASCENDSTEP_REDUCE_EXTREME
