// Ranges of addresses, and the units that they are counted in.
#pragma once

#include <algorithm>

#include "ascendstep/ascendc/base.h"

namespace ascendstep::aicore {

struct Range {
    uint64_t begin = 0;
    uint64_t end = 0;

    uint64_t Size() const { return end - begin; }
    bool Overlaps(const Range& other) const { return begin < other.end && other.begin < end; }
    bool Contains(uint64_t address) const { return begin <= address && address < end; }
    Range Within(const Range& other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
};

enum class Mode : uint8_t { kRead, kWrite, kAtomic };

inline constexpr uint64_t kBlockBytes = AscendC::ONE_BLK_SIZE;

constexpr uint64_t DivideUp(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit; }
constexpr uint64_t WholeBlocks(uint64_t bytes) { return DivideUp(bytes, kBlockBytes) * kBlockBytes; }

inline constexpr uint64_t kByteBits = 8;

constexpr Range BitsOfBytes(const Range& bytes) { return {bytes.begin * kByteBits, bytes.end * kByteBits}; }

inline uint8_t* HostPointer(uint64_t address) { return reinterpret_cast<uint8_t*>(address); }

}  // namespace ascendstep::aicore
