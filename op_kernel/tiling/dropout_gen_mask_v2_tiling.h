#pragma once

#include "../elementwise/work_split.h"

// The split counts Philox counters, each of which gives four bits of the mask.
struct AscendstepDropoutGenMaskV2Tiling {
    ascendstep::WorkSplit split;
    uint64_t seed;
    uint64_t offset;
    uint32_t randomBits;
    uint32_t keepFrom;
};
