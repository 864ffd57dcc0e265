// Moves a register's worth of any element type between memory and the 32-bit lanes in which it is computed.
#pragma once

#include <utility>

#include "ascendstep/ascendc/tensor.h"
#include "cpu/lanes.h"

namespace ascendstep::aicore::simd {

using namespace lanes;

// The bits of kCount elements, as they lie in memory.
template <typename T>
auto StoredAs() {
    if constexpr (std::is_same_v<T, float>) {
        return F32{};
    } else if constexpr (sizeof(T) == 4) {
        return U32{};
    } else if constexpr (sizeof(T) == 2) {
        return U16{};
    } else if constexpr (sizeof(T) == 1) {
        return U8{};
    } else {
        struct {
            T each[kCount];
        } elements{};
        return elements;
    }
}

template <typename T>
using Stored = decltype(StoredAs<T>());

template <typename V>
V LoadAs(const uint8_t* from) {
    V value;
    std::memcpy(&value, from, sizeof(V));
    return value;
}

template <typename V>
void StoreAt(uint8_t* to, V value) {
    std::memcpy(to, &value, sizeof(V));
}

template <typename T>
auto Widen(Stored<T> bits) {
    if constexpr (std::is_same_v<T, half>) {
        return FromHalf(bits);
    } else if constexpr (std::is_same_v<T, bfloat16_t>) {
        return FromBfloat16(bits);
    } else if constexpr (std::is_same_v<T, int32_t>) {
        return BitCast<I32>(bits);
    } else if constexpr (sizeof(T) == 4) {
        return bits;
    } else {
        constexpr int kSpareBits = std::is_signed_v<T> ? 32 - 8 * sizeof(T) : 0;
        return BitCast<I32>(Extend(bits) << kSpareBits) >> kSpareBits;
    }
}

// Floats round to nearest, and integers wrap.
template <typename T, typename V>
Stored<T> Narrow(V wide) {
    if constexpr (std::is_same_v<T, half>) {
        return ToHalf(wide);
    } else if constexpr (std::is_same_v<T, bfloat16_t>) {
        return ToBfloat16(wide);
    } else if constexpr (sizeof(T) == 4) {
        return BitCast<Stored<T>>(wide);
    } else if constexpr (sizeof(T) == 2) {
        return Shorten(BitCast<U32>(wide) & 0xFFFF);
    } else {
        return ShortenToBytes(BitCast<U32>(wide) & 0xFF);
    }
}

// The elements that one register holds: kCount of them from `first` on, or a lone one.
struct Part {
    template <typename T>
    using Element = std::decay_t<decltype(Stored<T>{}[0])>;

    template <typename T>
    Stored<T> Bits(const AscendC::LocalTensor<T>& tensor) const {
        if (isLone) return Bits(LoadAs<T>(TileOf(tensor)));
        return LoadAs<Stored<T>>(TileOf(tensor) + first * sizeof(T));
    }

    // Subtracting zero, unlike adding it, keeps the sign of -0.
    template <typename T>
    Stored<T> Bits(const T& scalar) const {
        return BitCast<Element<T>>(scalar) - Stored<T>{};
    }

    template <typename T>
    auto Read(const AscendC::LocalTensor<T>& tensor) const {
        return Widen<T>(Bits(tensor));
    }

    template <typename T>
    auto Read(const T& scalar) const {
        return Widen<T>(Bits(scalar));
    }

    template <typename T>
    void WriteBits(const AscendC::LocalTensor<T>& tensor, Stored<T> bits) const {
        if (isLone) return StoreAt<Element<T>>(TileOf(tensor), bits[0]);
        StoreAt(TileOf(tensor) + first * sizeof(T), bits);
    }

    template <typename T, typename V>
    void Write(const AscendC::LocalTensor<T>& tensor, V wide) const {
        WriteBits(tensor, Narrow<T>(wide));
    }

    uint32_t first = 0;
    bool isLone = false;
};

// Returns the register whose lane i is lane(i). The compiler turns this into a shuffle or a broadcast.
template <typename Lane, size_t... I>
F32 FromLanes(Lane lane, std::index_sequence<I...>) {
    return F32{lane(I)...};
}

template <typename Lane>
F32 FromLanes(Lane lane) {
    return FromLanes(lane, std::make_index_sequence<kCount>());
}

}  // namespace ascendstep::aicore::simd
