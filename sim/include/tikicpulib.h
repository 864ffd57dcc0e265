// Runs a kernel from a C++ program, in the convention of CANN's CPU debugging.
#pragma once

#include <functional>

#include "kernel_operator.h"

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE };

namespace AscendC {

using ::KernelMode;

void* GmAlloc(size_t bytes);
void GmFree(void* address);
void SetKernelMode(KernelMode mode);

}  // namespace AscendC

namespace ascendstep::aicore {

void SetTilingKey(uint64_t key);

// If the kernel breaks a rule, prints the report and ends the program with status 1.
void RunOrExit(const char* name, uint32_t blockDim, std::function<void()> kernel);

// Evaluates the arguments once, and not once for each core.
template <typename Kernel, typename... Arguments>
void RunKernel(const char* name, Kernel kernel, uint32_t blockDim, Arguments... arguments) {
    RunOrExit(name, blockDim, [&] { kernel(arguments...); });
}

}  // namespace ascendstep::aicore

#define ICPU_SET_TILING_KEY(key) ::ascendstep::aicore::SetTilingKey(key)
#define ICPU_RUN_KF(kernel, ...) ::ascendstep::aicore::RunKernel(#kernel, kernel, __VA_ARGS__)
