// Transposes.
#pragma once

#include "ascendstep/ascendc/tensor.h"

namespace AscendC {

inline constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;

struct TransDataTo5HDParams {
    TransDataTo5HDParams() = default;
    TransDataTo5HDParams(bool dstHigh, bool srcHigh, uint8_t repeats, uint16_t dstRepeat, uint16_t srcRepeat)
        : dstHighHalf(dstHigh),
          srcHighHalf(srcHigh),
          repeatTimes(repeats),
          dstRepStride(dstRepeat),
          srcRepStride(srcRepeat) {}

    bool dstHighHalf = false;
    bool srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0;
    uint16_t srcRepStride = 0;
};

}  // namespace AscendC

namespace ascendstep::aicore {

// The 16 blocks that one repeat of TransDataTo5HD reads or writes.
struct BlockList {
    template <typename T>
    BlockList(const Site&, const AscendC::LocalTensor<T>* tensors) {
        for (int i = 0; i < AscendC::NCHW_CONV_ADDR_LIST_SIZE; ++i) places[i] = PlaceOf(tensors[i]);
    }
    BlockList(const Site& site, const uint64_t* addresses);
    // The addresses are themselves in the Unified Buffer.
    BlockList(const Site& site, const Local& addresses);

    Local places[AscendC::NCHW_CONV_ADDR_LIST_SIZE];
};

void TransposeTile(const Site& site, const Local& dst, const Local& src);
void TransposeBlocks(const Site& site, uint32_t elementBytes, const BlockList& dst, const BlockList& src,
                     const AscendC::TransDataTo5HDParams& params);

template <typename T, typename List>
void TransposeLists(const Caller& caller, const List& dst, const List& src,
                    const AscendC::TransDataTo5HDParams& params) {
    ASCENDSTEP_EXPECT_TYPE(TransDataTo5HD, T, half, float, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t);
    const Site site{"TransDataTo5HD", caller};
    TransposeBlocks(site, sizeof(T), {site, dst}, {site, src}, params);
}

}  // namespace ascendstep::aicore

namespace AscendC {

// One tile of 16 x 16.
template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, ASCENDSTEP_CALLER) {
    ASCENDSTEP_EXPECT_TYPE(Transpose, T, half, int16_t, uint16_t);
    aicore::TransposeTile({"Transpose", caller}, PlaceOf(dst), PlaceOf(src));
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dst)[NCHW_CONV_ADDR_LIST_SIZE],
                    const LocalTensor<T> (&src)[NCHW_CONV_ADDR_LIST_SIZE], const TransDataTo5HDParams& params,
                    ASCENDSTEP_CALLER) {
    aicore::TransposeLists<T>(caller, dst, src, params);
}

template <typename T>
void TransDataTo5HD(uint64_t dst[], uint64_t src[], const TransDataTo5HDParams& params, ASCENDSTEP_CALLER) {
    aicore::TransposeLists<T>(caller, dst, src, params);
}

// Not in CANN's documents, but used by its own kernels.
template <typename T>
void TransDataTo5HDImpl(T* dst[], T* src[], const TransDataTo5HDParams& params, ASCENDSTEP_CALLER) {
    uint64_t to[NCHW_CONV_ADDR_LIST_SIZE], from[NCHW_CONV_ADDR_LIST_SIZE];
    std::memcpy(to, dst, sizeof(to));
    std::memcpy(from, src, sizeof(from));
    TransDataTo5HD<T>(to, from, params, caller);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params, ASCENDSTEP_CALLER) {
    aicore::TransposeLists<T>(caller, PlaceOf(dst), PlaceOf(src), params);
}

}  // namespace AscendC
