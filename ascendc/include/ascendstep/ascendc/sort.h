// Sorting, from the largest score down. A sorted record is 8 bytes: the score, then a 32-bit index.
#pragma once

#include "ascendstep/ascendc/rearrange.h"
#include "ascendstep/ascendc/sync.h"

namespace AscendC {

struct MrgSort4Info {
    MrgSort4Info() = default;
    MrgSort4Info(const uint16_t lengths[4], bool stopsAtFirstEnd, uint16_t valid, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(stopsAtFirstEnd),
          validBit(valid),
          repeatTimes(repeats) {}

    uint16_t elementLengths[4] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint16_t repeatTimes = 1;
};

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() = default;
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                   const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}

    LocalTensor<T> src1, src2, src3, src4;
};

}  // namespace AscendC

namespace ascendstep::aicore {

inline constexpr uint32_t kRecordBytes = 8;

void SortGroups(const Site& site, const Operand& dst, const Local& scores, const Local& indices, int64_t repeats);
void MergeLists(const Site& site, const Operand& dst, const Local (&lists)[4], const AscendC::MrgSort4Info& info);
// Merges the groups that SortGroups left in `dst`.
void MergeGroups(const Site& site, const Operand& dst, const Local& work, int64_t groups);
uint16_t MergedFrom(int list);

}  // namespace ascendstep::aicore

namespace AscendC {

// Each repeat sorts 32 scores.
template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
            int32_t repeats, ASCENDSTEP_CALLER) {
    ASCENDSTEP_EXPECT_TYPE(Sort32, T, half, float);
    aicore::SortGroups({"Sort32", caller}, dst, PlaceOf(scores), PlaceOf(indices), repeats);
}

template <typename T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
          const LocalTensor<T>& work, int32_t repeats, ASCENDSTEP_CALLER) {
    Sort32(dst, scores, indices, repeats, caller);
    if (isFullSort) aicore::MergeGroups({"Sort", caller}, dst, PlaceOf(work), repeats);
}

template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& info, ASCENDSTEP_CALLER) {
    ASCENDSTEP_EXPECT_TYPE(MrgSort, T, half, float);
    aicore::MergeLists({"MrgSort", caller}, dst,
                       {PlaceOf(src.src1), PlaceOf(src.src2), PlaceOf(src.src3), PlaceOf(src.src4)}, info);
}

template <typename T, bool stopsAtFirstEnd = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t lengths[4], uint32_t merged[4],
             uint16_t valid, int32_t repeats, ASCENDSTEP_CALLER) {
    MrgSort(dst, src, {lengths, stopsAtFirstEnd, valid, static_cast<uint16_t>(repeats)}, caller);
    for (int list = 0; stopsAtFirstEnd && list < 4; ++list) merged[list] = aicore::MergedFrom(list);
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth) {
    first = aicore::MergedFrom(0);
    second = aicore::MergedFrom(1);
    third = aicore::MergedFrom(2);
    fourth = aicore::MergedFrom(3);
}

// This chip sorts scores as they are.
template <typename T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& /*work*/, int32_t /*repeats*/) {
    concat = src;
}

// Each repeat takes 32 records apart.
template <typename T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& records,
             int32_t repeats, ASCENDSTEP_CALLER) {
    const GatherMaskParams params(1, repeats, DEFAULT_REPEAT_STRIDE, 0);
    const uint8_t firstOfEach = sizeof(T) == 2 ? 3 : 1, oddWords = 2;
    uint64_t kept;
    GatherMask(scores, records, firstOfEach, false, 0, params, kept, caller);
    PipeBarrier<PIPE_V>(caller);
    GatherMask(indices, records.template ReinterpretCast<uint32_t>(), oddWords, false, 0, params, kept, caller);
}

// How many elements of T that many records take.
template <typename T>
constexpr uint32_t GetSortLen(uint32_t records) {
    return records * aicore::kRecordBytes / sizeof(T);
}

template <typename T>
constexpr uint32_t GetSortOffset(uint32_t records) {
    return GetSortLen<T>(records);
}

}  // namespace AscendC
