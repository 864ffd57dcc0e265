// Copies between global memory and the Unified Buffer.
#pragma once

#include "ascendstep/ascendc/instructions.h"
#include "ascendstep/ascendc/tensor.h"

namespace ascendstep::aicore {

// Rows of a copy, all in bytes. In the Unified Buffer each row starts on a 32-byte block.
struct Rows {
    uint64_t count;
    uint64_t bytes;
    uint64_t srcGap = 0;
    uint64_t dstGap = 0;
};

struct Padding {
    uint32_t elementBytes = 1;
    uint32_t left = 0;
    uint32_t right = 0;
    bool hasValue = false;
    uint64_t value = 0;
};

void CopyRows(const Site& site, const Local& dst, const Global& src, const Rows& rows, const Padding& padding = {});
void CopyRows(const Site& site, const Global& dst, const Local& src, const Rows& rows);
void CopyRows(const Site& site, const Local& dst, const Local& src, const Rows& rows);
void BeginAtomic(const Site& site, Op op, Type type);
void LoadPadRegister(uint64_t bits);

}  // namespace ascendstep::aicore

namespace AscendC {

struct DataCopyParams {
    DataCopyParams() = default;
    DataCopyParams(uint16_t count, uint16_t length, uint16_t srcGap, uint16_t dstGap)
        : blockCount(count), blockLen(length), srcStride(srcGap), dstStride(dstGap) {}

    uint16_t blockCount = 1;
    uint16_t blockLen = 0;
    uint16_t srcStride = 0;
    uint16_t dstStride = 0;
};

struct DataCopyExtParams {
    DataCopyExtParams() = default;
    DataCopyExtParams(uint16_t count, uint32_t length, uint32_t srcGap, uint32_t dstGap, uint32_t reserved)
        : blockCount(count), blockLen(length), srcStride(srcGap), dstStride(dstGap), rsv(reserved) {}

    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    uint32_t srcStride = 0;
    uint32_t dstStride = 0;
    uint32_t rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
    DataCopyPadExtParams() = default;
    DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}

    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    T paddingValue = 0;
};

// Its paddingValue holds the bits of an element.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};

// Either side is a LocalTensor or a GlobalTensor, and at least one is local. Lengths and gaps count blocks.
template <typename T, template <typename> class Dst, template <typename> class Src>
void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& params, ASCENDSTEP_CALLER) {
    constexpr uint64_t block = ONE_BLK_SIZE;
    aicore::CopyRows({"DataCopy", caller}, PlaceOf(dst), PlaceOf(src),
                     {params.blockCount, params.blockLen * block, params.srcStride * block, params.dstStride * block});
}

// As on the chip, the length is rounded down to whole blocks.
template <typename T, template <typename> class Dst, template <typename> class Src>
void DataCopy(const Dst<T>& dst, const Src<T>& src, uint32_t count, ASCENDSTEP_CALLER) {
    const uint64_t bytes = count * sizeof(T) / ONE_BLK_SIZE * ONE_BLK_SIZE;
    aicore::CopyRows({"DataCopy", caller}, PlaceOf(dst), PlaceOf(src), {1, bytes});
}

// Lengths count bytes. Gaps count bytes in global memory, and blocks in the Unified Buffer.
#define ASCENDSTEP_DATA_COPY_PAD(Params, PadParams)                                                                    \
    template <typename T>                                                                                              \
    void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params,                      \
                     const PadParams& pad, ASCENDSTEP_CALLER) {                                                        \
        const uint64_t dstGap = uint64_t{params.dstStride} * ONE_BLK_SIZE;                                             \
        aicore::CopyRows({"DataCopyPad", caller}, PlaceOf(dst), PlaceOf(src),                                          \
                         {params.blockCount, params.blockLen, params.srcStride, dstGap},                               \
                         {sizeof(T), pad.leftPadding, pad.rightPadding, pad.isPad, aicore::BitsOf(pad.paddingValue)}); \
    }                                                                                                                  \
    template <typename T>                                                                                              \
    void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params, ASCENDSTEP_CALLER) { \
        const uint64_t srcGap = uint64_t{params.srcStride} * ONE_BLK_SIZE;                                             \
        aicore::CopyRows({"DataCopyPad", caller}, PlaceOf(dst), PlaceOf(src),                                          \
                         {params.blockCount, params.blockLen, srcGap, params.dstStride});                              \
    }
ASCENDSTEP_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<T>)
ASCENDSTEP_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
#undef ASCENDSTEP_DATA_COPY_PAD

// Until SetAtomicNone, copies to global memory combine with what is there.
#define ASCENDSTEP_SET_ATOMIC(op)                                                                    \
    template <typename T>                                                                            \
    void SetAtomic##op(ASCENDSTEP_CALLER) {                                                          \
        ASCENDSTEP_EXPECT_TYPE(SetAtomic##op, T, half, bfloat16_t, float, int8_t, int16_t, int32_t); \
        aicore::BeginAtomic({"SetAtomic" #op, caller}, aicore::Op::k##op, aicore::kTypeOf<T>);       \
    }
ASCENDSTEP_SET_ATOMIC(Add)
ASCENDSTEP_SET_ATOMIC(Max)
ASCENDSTEP_SET_ATOMIC(Min)
#undef ASCENDSTEP_SET_ATOMIC

void SetAtomicNone();
inline void DisableDmaAtomic() { SetAtomicNone(); }

// What DataCopyPad pads with when it is given no value of its own.
template <typename T, TPosition position = TPosition::VECIN>
void SetPadValue(T value) {
    aicore::LoadPadRegister(aicore::BitsOf(value));
}

}  // namespace AscendC
