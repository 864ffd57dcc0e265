// A stream is a tensor in global memory that the tile pipeline carries through UB.
#pragma once

#include "kernel_operator.h"

namespace ascendstep {

// Elements of less than a byte, lowest bits first. Arithmetic sees them as a tensor of bytes.
template <uint32_t BITS>
struct Packed {};

template <typename T>
struct Storage {
    using Type = T;
    static constexpr uint32_t kBits = 8 * sizeof(T);
};

template <uint32_t BITS>
struct Storage<Packed<BITS>> {
    using Type = uint8_t;
    static constexpr uint32_t kBits = BITS;
};

template <typename T, bool READS, bool WRITES>
struct Stream {
    using Element = typename Storage<T>::Type;
    static constexpr uint32_t kBits = Storage<T>::kBits;
    static constexpr bool kReads = READS;
    static constexpr bool kWrites = WRITES;

    __aicore__ static inline int64_t Bytes(int64_t elements) { return (elements * kBits + 7) / 8; }

    GM_ADDR source;
    GM_ADDR destination;
    // Where the pipeline has put it in a tile's buffer.
    uint32_t offset = 0;
};

template <typename T>
__aicore__ inline Stream<T, true, false> Read(GM_ADDR source) {
    return {source, nullptr};
}

template <typename T>
__aicore__ inline Stream<T, false, true> Write(GM_ADDR destination) {
    return {nullptr, destination};
}

// The arithmetic changes the tile in place, between the copy in and the copy out.
template <typename T>
__aicore__ inline Stream<T, true, true> Update(GM_ADDR source, GM_ADDR destination) {
    return {source, destination};
}

}  // namespace ascendstep
