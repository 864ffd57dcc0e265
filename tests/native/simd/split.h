#pragma once

#include "elementwise/work_split.h"

// Tiles of one granule, with room for every stream and scratch vector of these tests.
inline constexpr ascendstep::WorkSplit kSplit = [] {
    ascendstep::WorkSplit split{};
    split.tileLength = ascendstep::kGranule;
    split.tileBuffers = 2;
    split.tileBytes = split.scratchBytes = 16 * 1024;
    return split;
}();
