// All that differs between the devices `sim` and `cpu`. A library links one implementation. Errors are Failures.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ascendstep/executor.h"
#include "ascendstep/soc.h"
#include "tiling/platform/platform_ascendc.h"

namespace ascendstep::backend {

// Whether device memory is apart from the host's, and work waits in its stream until something needs it.
extern const bool kSeparateDevice;

inline constexpr int32_t kAnyDevice = -1;

uint32_t DeviceCount();
fe::PlatFormInfos Platform(int32_t device);
int32_t DeviceOfSoc(const Soc& soc);

struct MemoryUse {
    size_t free;
    size_t total;
};

// Only kernels may touch the bytes from `bytes` up to `paddedBytes`.
void* Allocate(int32_t device, size_t bytes, size_t paddedBytes);
void Free(void* address);
MemoryUse Memory(int32_t device);

// Whether the host cannot dereference this address. It need not be allocated.
bool IsDeviceAddress(const void* address);

// Both fail unless the range lies in one allocation on `device`. Access returns where the host finds its bytes.
void CheckRange(int32_t device, const void* address, size_t bytes);
uint8_t* Access(int32_t device, const void* address, size_t bytes);

// Access for a kernel's workspace, whose earlier contents are lost.
uint8_t* AccessWorkspace(int32_t device, void* address, size_t bytes);

struct KernelTensor {
    const char* name;
    const uint8_t* data;
    size_t bytes;
    bool endsStorage;
};

struct KernelCall {
    const char* name;
    Kernel kernel;
    int32_t device;
    uint32_t blockDim;
    uint64_t tilingKey;
    std::vector<uint8_t*> arguments;
    uint8_t* workspace;
    size_t workspaceBytes;
    // Tiling data and tensor-list descriptors, which some of the arguments point into.
    std::vector<uint64_t> argumentData;
    // Only for a kernel that is not ours, which the simulator watches more closely.
    std::vector<KernelTensor> tensors = {};
};

// Runs a kernel to its end.
void Run(KernelCall& call);

}  // namespace ascendstep::backend
