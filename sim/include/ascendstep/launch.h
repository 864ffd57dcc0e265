// How the host side of the simulator gives memory and work to the simulated cores. All of it is thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ascendstep/soc.h"

namespace ascendstep::sim {

// Makes [address, address + bytes) a global allocation, which kernels may touch. The caller owns the memory.
// A write to the `padding` bytes after it is tolerated.
void RegisterGlobal(void* address, size_t bytes, size_t padding = 0);
void UnregisterGlobal(void* address);

// Addresses from aclrtMalloc lie above anything that a process can map, so dereferencing one faults.
inline constexpr uintptr_t kFirstDeviceAddress = uintptr_t{1} << 54;

// Where a kernel finds the memory at such an address. If it is in no allocation, the address comes back unchanged.
const void* HostView(const void* address);

struct Extent {
    const char* name;
    const uint8_t* data;
    uint64_t bytes;
    // Only then does padding follow it, and not other data.
    bool endsStorage;
};

struct Launch {
    const char* kernelName = "";
    const Soc* soc = &kSocs[0];
    uint32_t blockDim = 1;
    uint64_t tilingKey = 0;
    // Starts with the system's part, if the tiling asked for one. It holds garbage when the kernel starts.
    uint8_t* workspace = nullptr;
    uint64_t workspaceBytes = 0;
    // Calls the kernel's entry function. It is run once for each core.
    std::function<void()> kernel;
    // Vector cores in each block, unless the kernel declares its type: 2 where it also has the block's matrix core.
    uint32_t coresPerBlock = 1;
    // Whether CANN would compile the kernel with --cce-auto-sync. ASCENDSTEP_AUTO_SYNC overrides it.
    bool autoSync = false;
    // Whether what the chip tolerates is an error too. ASCENDSTEP_STRICT overrides it.
    bool strict = true;
    // A file that need not exist. ASCENDSTEP_WAIVERS names another.
    const char* waivers = nullptr;
    // If given, writes must stay in these, and they and the workspace are watched for stores through raw pointers.
    std::vector<Extent> tensors;
    // CPU debugging has this in place of `workspace`. The user's part is then an argument like any other.
    uint8_t* separateSystemWorkspace = nullptr;
    // HostView, for a direct launch, whose kernel is given addresses as the program has them.
    const void* (*hostView)(const void*) = nullptr;
};

// Runs a kernel to its end on the calling thread, and returns its reports if one is an error. Otherwise it prints them.
std::optional<std::string> Run(const Launch& launch);

// Runs a direct launch. If the kernel breaks a rule, prints the report and ends the program with status 1.
void RunOrExit(Launch launch);

// Enqueues RunOrExit on an aclrtStream, for the chip of the stream's device.
void EnqueueOrExit(Launch launch, void* stream);

}  // namespace ascendstep::sim
