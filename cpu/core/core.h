// The simulator's core with no checks, for the kernels of device `cpu` that do not fit in registers.
//
// Kernels are compiled against the simulator's headers, and the arithmetic is the simulator's, bit for bit. The files
// here only stand in for its bookkeeping. A vector core is a thread, and a Local's address is the host's.
#pragma once

#include <optional>

#include "arithmetic.h"
#include "kernel_operator.h"

namespace ascendstep::aicore {

inline constexpr uint64_t kBlockBytes = AscendC::ONE_BLK_SIZE;

constexpr uint64_t RoundUp(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

template <typename Place>
uint8_t* BytesAt(const Place& place) {
    return reinterpret_cast<uint8_t*>(place.address);
}

struct AtomicMode {
    Op op;
    Type type;
};

struct Registers {
    bool maskIsCounter = false;
    uint64_t mask[2] = {~uint64_t{0}, ~uint64_t{0}};
    std::optional<AtomicMode> atomic;
};

inline thread_local Registers registers;

// Combines neighbours: dst[i] = src[2i] op src[2i + 1]. It is compiled for each instruction set.
void CombinePairs(Op op, float* dst, const float* src, size_t count);

}  // namespace ascendstep::aicore
