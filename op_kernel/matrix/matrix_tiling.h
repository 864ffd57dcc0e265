// What tiling tells every kernel that uses the matrix unit.
#pragma once

#include <cstdint>

#include "kernel_tiling/kernel_tiling.h"

namespace ascendstep {

// A result is cut into tiles of this side on every device, so its bits depend on neither the device nor the cores.
constexpr int64_t kTileSide = 256;
// A longer sum is cut into calls of Matmul of at most this depth.
constexpr int64_t kMaxProductDepth = 8192;
// Copies are fastest from a 512 B boundary, so each part of the workspace starts on one.
constexpr int64_t kAlignedFloats = 128;

struct MatrixTiling {
    TCubeTiling cube;
    // Every vector core of the launch.
    int64_t workers;
    // The workspace holds this many floats for each worker, and then what they share.
    int64_t floatsPerWorker;
    // The first of a worker's floats are for the sums of one tile.
    int64_t sumFloats;
};

}  // namespace ascendstep
