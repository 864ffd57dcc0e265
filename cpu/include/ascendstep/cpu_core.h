// On device `cpu` each block of a launch is a thread. This is what that thread knows of its launch.
#pragma once

#include <cstdint>

namespace ascendstep::cpu {

struct Core {
    int64_t blockIndex;
    int64_t blockCount;
    uint64_t tilingKey;
};

const Core& CurrentCore();

// Returns when every block of the launch has called it.
void Barrier();

}  // namespace ascendstep::cpu
