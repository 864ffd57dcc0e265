// Kernels that are compiled twice: for the simulator, and for the unchecked core of device `cpu`.
#pragma once

#include <cstdint>
#include <vector>

#include "kernel_tiling/kernel_tiling.h"

inline constexpr uint32_t kTwinSide = 96;
inline constexpr uint32_t kTwinInputs = kTwinSide * kTwinSide;
inline constexpr uint32_t kTwinOutputs = 4 * kTwinInputs;

struct TwinKernel {
    const char* name;
    void (*run)(float* in, float* out, const TCubeTiling& tiling);
    bool usesManyCores = false;
};

extern const std::vector<TwinKernel> kCheckedKernels, kUncheckedKernels;
