// How tiling tells a kernel which elements each core takes, and how many fit in UB at once.
#pragma once

#include <cstdint>

namespace ascendstep {

// Cores and tiles start on multiples of this many elements. That keeps 16-bit data on 512 B boundaries in global
// memory, where copies are fastest, and a tile's mask bits on a 32 B boundary in UB.
constexpr int64_t kGranule = 256;

// The floats of one vector repeat, which the chip can reduce to one value in one step.
constexpr uint32_t kGroupLength = 64;

// Successive stretches of 256 B lie in the even and the odd half of UB's bank groups in turn. A vector call runs at
// half speed unless its two sources start in different halves. Streams start in the even one.
enum class Banks : uint32_t { kEven, kOdd };
constexpr uint32_t kHalfOfBanksBytes = 256;

// CANN's executor takes no longer tensor list.
constexpr uint32_t kMaxListLength = 256;
// The UB that a ScalarWriter takes, and what a Summation takes besides its vector: the result, and ReduceSum's work.
constexpr uint32_t kScalarWriterBytes = 32;
constexpr uint32_t kReductionBytes = 32 + 1024;

struct WorkSplit {
    int64_t elements;
    int64_t granulesPerCore;
    int64_t coresWithExtraGranule;
    uint32_t tileLength;
    uint32_t tileBuffers;
    uint32_t tileBytes;
    uint32_t scratchBytes;
    // Whether the data is too much for L2, which is then kept for what the kernel writes.
    uint32_t readsBypassL2;
    uint32_t reserved;
};

// The tensors of a list, laid end to end with each padded to a granule, are split like one tensor.
struct ListSplit {
    WorkSplit work;
    int64_t tensors;
    int64_t elements[kMaxListLength];
};

// A tiling key is the dtype of the operator's main tensor.
constexpr uint64_t kKeyFloat32 = 0;
constexpr uint64_t kKeyFloat16 = 1;
constexpr uint64_t kKeyBfloat16 = 2;

}  // namespace ascendstep
