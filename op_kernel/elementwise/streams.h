// A tile stream, or stream for short, is a tensor in global memory that the tile pipeline carries through UB.
#pragma once

#include "kernel_operator.h"
#include "work_split.h"

namespace ascendstep {

// Elements of less than a byte, lowest bits first. Arithmetic sees them as a tensor of bytes.
template <uint32_t BITS>
struct Packed {};

// One T for each group of kGroupLength elements, for RunInGroups. It counts as one bit in a Footprint.
template <typename T>
struct PerGroup {};

// A stream stores kBits for each kSpan elements.
template <typename T>
struct Storage {
    using Type = T;
    static constexpr uint32_t kBits = 8 * sizeof(T);
    static constexpr uint32_t kSpan = 1;
};

template <uint32_t BITS>
struct Storage<Packed<BITS>> {
    using Type = uint8_t;
    static constexpr uint32_t kBits = BITS;
    static constexpr uint32_t kSpan = 1;
};

template <typename T>
struct Storage<PerGroup<T>> : Storage<T> {
    static constexpr uint32_t kSpan = kGroupLength;
};

template <typename T, bool READS, bool WRITES>
struct TileStream {
    using Element = typename Storage<T>::Type;
    static constexpr uint32_t kBits = Storage<T>::kBits;
    static constexpr uint32_t kSpan = Storage<T>::kSpan;
    static constexpr bool kReads = READS;
    static constexpr bool kWrites = WRITES;

    __aicore__ static constexpr inline int64_t Bytes(int64_t elements) {
        return ((elements + kSpan - 1) / kSpan * kBits + 7) / 8;
    }

    __aicore__ static constexpr inline uint64_t FirstByte(int64_t element) {
        const uint64_t index = static_cast<uint64_t>(element) / kSpan;
        return kBits >= 8 ? index * (kBits / 8) : index * kBits / 8;
    }

    GM_ADDR source;
    GM_ADDR destination;
    // Where the pipeline has put it in a tile's buffer.
    uint32_t offset = 0;
};

template <typename T>
__aicore__ inline TileStream<T, true, false> Read(GM_ADDR source) {
    return {source, nullptr};
}

template <typename T>
__aicore__ inline TileStream<T, false, true> Write(GM_ADDR destination) {
    return {nullptr, destination};
}

// The arithmetic changes the tile in place, between the copy in and the copy out.
template <typename T>
__aicore__ inline TileStream<T, true, true> Update(GM_ADDR source, GM_ADDR destination) {
    return {source, destination};
}

}  // namespace ascendstep
