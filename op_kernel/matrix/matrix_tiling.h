// What tiling tells every kernel that uses the matrix unit.
#pragma once

#include <cstdint>

#include "kernel_tiling/kernel_tiling.h"

namespace ascendstep {

// A longer product is cut into calls of Matmul with sides of at most this.
constexpr int64_t kProductSide = 512;
// The copy into L1 holds the distance between an operand's rows in 16 bits.
constexpr int64_t kMaxOperandPitch = 65535;
// Room for both operands of one call, when their rows lie further apart than that.
constexpr int64_t kStagingFloats = 2 * kProductSide * kProductSide;

struct MatrixTiling {
    TCubeTiling cube;
    int64_t workers;
    // The workspace holds this many floats for each worker, and then what they share.
    int64_t floatsPerWorker;
    // The first of a worker's floats: 0, or kStagingFloats.
    int64_t stagingFloats;
};

}  // namespace ascendstep
