// Runs a kernel from a C++ program, in the convention of CANN's CPU debugging.
#pragma once

#include "ascendstep/direct_launch.h"

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE };

namespace AscendC {

using ::KernelMode;

void* GmAlloc(size_t bytes);
void GmFree(void* address);
void SetKernelMode(KernelMode mode);

}  // namespace AscendC

namespace ascendstep::aicore {

void SetTilingKey(uint64_t key);

// Runs the launch at once, with the mode and the tiling key that were last set.
void RunForDebugging(sim::Launch launch);

}  // namespace ascendstep::aicore

#define ICPU_SET_TILING_KEY(key) ::ascendstep::aicore::SetTilingKey(key)
#define ICPU_RUN_KF(kernel, ...) \
    ::ascendstep::aicore::RunForDebugging(::ascendstep::sim::DirectLaunch(#kernel, kernel, __VA_ARGS__))
