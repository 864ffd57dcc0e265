// What Muon's tiling and its kernel agree on: the matrices, and the workspace that each takes.
#pragma once

#include "../elementwise/work_split.h"
#include "../matrix/matrix_tiling.h"

// The chip's compiler builds a function either for the host or for the cores.
#ifdef __CCE_AICORE__
#define ASCENDSTEP_HOST_OR_CORE __aicore__
#else
#define ASCENDSTEP_HOST_OR_CORE
#endif

namespace ascendstep {

// Each tensor is `count` matrices, one after the other.
struct MuonShapes {
    int64_t tensors;
    int64_t counts[kMaxListLength];
    int32_t rows[kMaxListLength];
    int32_t columns[kMaxListLength];
};

// An elementwise task is this many elements of a matrix, so a norm's bits do not depend on the cores.
constexpr int64_t kChunkElements = 65536;

// In float16 elements. A matrix takes two copies of itself, three squares of its short side and a float for each chunk.
struct MuonRoom {
    int64_t copy;
    int64_t squarePitch;
    int64_t square;
    int64_t chunks;
    int64_t all;
};

ASCENDSTEP_HOST_OR_CORE inline int64_t AlignedHalves(int64_t halves) {
    constexpr int64_t kUnit = 2 * kAlignedFloats;
    return (halves + kUnit - 1) / kUnit * kUnit;
}

ASCENDSTEP_HOST_OR_CORE inline MuonRoom MuonRoomFor(int64_t rows, int64_t columns) {
    const int64_t side = rows < columns ? rows : columns;
    MuonRoom room;
    room.copy = AlignedHalves(rows * columns);
    room.squarePitch = side > kTileSide ? AlignedHalves(side) : side;
    room.square = AlignedHalves(side * room.squarePitch);
    room.chunks = (rows * columns + kChunkElements - 1) / kChunkElements;
    room.all = 2 * room.copy + 3 * room.square + AlignedHalves(2 * room.chunks);
    return room;
}

}  // namespace ascendstep
