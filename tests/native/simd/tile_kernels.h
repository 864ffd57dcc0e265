// Tile kernels that are compiled twice: for the simulator, and for the SIMD tiles of device `cpu`.
#pragma once

#include <cstdint>
#include <vector>

// Types are numbered as in aicore::Type.
struct TileKernel {
    const char* name;
    int from;
    int to;
    void (*run)(uint8_t* a, uint8_t* b, uint8_t* result, int64_t count);
};

// It gives one int8 for each float of x + 0.3 y, and one float for each 64, by which those are to be multiplied.
using Quantizer = void(uint8_t* x, uint8_t* y, uint8_t* bytes, uint8_t* scales, int64_t count);

namespace on_sim {
std::vector<TileKernel> TileKernels();
Quantizer Quantize;
}  // namespace on_sim

namespace on_cpu {
std::vector<TileKernel> TileKernels();
Quantizer Quantize;
}  // namespace on_cpu

#ifdef ASCENDSTEP_SIMD
#define ON_DEVICE on_cpu
#else
#define ON_DEVICE on_sim
#endif
