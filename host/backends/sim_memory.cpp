// Device `sim`: memory that only the runtime and kernels can reach.
#include <algorithm>
#include <cstring>
#include <map>

#include "acl/host_heap.h"
#include "ascendstep/launch.h"
#include "ascendstep/tiling.h"
#include "backends/backend.h"
#include "backends/sim_devices.h"

namespace ascendstep::backend {
namespace {

// No device address is ever reused.
constexpr uintptr_t kFirstAddress = sim::kFirstDeviceAddress;
constexpr uintptr_t kEndAddress = uintptr_t{1} << 55;

// Garbage is written a chunk at a time, on first access, so an allocation costs only what is used of it.
constexpr size_t kChunkBytes = 64 * 1024;

struct Allocation {
    int32_t device;
    size_t bytes;
    size_t paddedBytes;
    Block block;
    std::vector<bool> chunkFilled;

    void FillChunks(size_t offset, size_t count) {
        for (size_t chunk = offset / kChunkBytes; chunk * kChunkBytes < offset + count; ++chunk) {
            if (chunkFilled[chunk]) continue;
            const size_t start = chunk * kChunkBytes;
            std::memset(block.get() + start, kGarbage, std::min(kChunkBytes, paddedBytes - start));
            chunkFilled[chunk] = true;
        }
    }
};

struct DeviceMemory {
    std::map<uintptr_t, Allocation> allocations;
    std::map<int32_t, size_t> used;
    uintptr_t next = kFirstAddress;

    // The allocation that holds this range, and the range's offset in it.
    std::pair<Allocation&, size_t> Find(int32_t device, const void* address, size_t bytes) {
        if (!IsDeviceAddress(address)) {
            Fail(ACL_ERROR_RT_PARAM_INVALID, address, " is a host address; device memory comes from aclrtMalloc");
        }
        const auto position = reinterpret_cast<uintptr_t>(address);
        auto found = allocations.upper_bound(position);
        if (found == allocations.begin() || position - (--found)->first >= found->second.paddedBytes) {
            Fail(ACL_ERROR_RT_PARAM_INVALID, "the device memory at ", address, " was freed, or never allocated");
        }
        Allocation& allocation = found->second;
        const size_t offset = position - found->first;
        if (bytes > allocation.bytes || offset > allocation.bytes - bytes) {
            Fail(ACL_ERROR_RT_PARAM_INVALID, bytes, " bytes at offset ", offset, " overrun an allocation of ",
                 allocation.bytes);
        }
        if (device != kAnyDevice && device != allocation.device) {
            Fail(ACL_ERROR_RT_PARAM_INVALID, "the memory is on device ", allocation.device, ", not ", device);
        }
        return {allocation, offset};
    }
};

DeviceMemory& TheMemory() { return Global<DeviceMemory>(); }

}  // namespace

void* Allocate(int32_t device, size_t bytes, size_t paddedBytes) {
    DeviceMemory& memory = TheMemory();
    const size_t capacity = MemoryCapacity(device);
    const auto lock = LockTables();
    const size_t free = capacity - memory.used[device];
    // The gap keeps the end of one allocation from being the start of the next.
    const size_t addressBytes = AlignUp(paddedBytes, kAlignment) + kAlignment;
    if (paddedBytes > free || addressBytes > kEndAddress - memory.next) {
        Fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "out of memory: ", bytes, " bytes were asked for, and device ", device,
             " has ", free, " of ", capacity, " free");
    }
    Allocation allocation{device, bytes, paddedBytes, AllocateBlock(paddedBytes), {}};
    allocation.chunkFilled.resize(paddedBytes / kChunkBytes + 1);
    sim::RegisterGlobal(allocation.block.get(), bytes, paddedBytes - bytes);
    const uintptr_t address = memory.next;
    memory.allocations.emplace(address, std::move(allocation));
    memory.next += addressBytes;
    memory.used[device] += paddedBytes;
    return reinterpret_cast<void*>(address);
}

void Free(void* address) {
    DeviceMemory& memory = TheMemory();
    const auto lock = LockTables();
    const auto entry = memory.allocations.extract(reinterpret_cast<uintptr_t>(address));
    if (!entry) Fail(ACL_ERROR_RT_PARAM_INVALID, address, " is not the start of a live allocation");
    sim::UnregisterGlobal(entry.mapped().block.get());
    memory.used[entry.mapped().device] -= entry.mapped().paddedBytes;
}

MemoryUse Memory(int32_t device) {
    const size_t capacity = MemoryCapacity(device);
    const auto lock = LockTables();
    return {capacity - TheMemory().used[device], capacity};
}

bool IsDeviceAddress(const void* address) {
    const auto position = reinterpret_cast<uintptr_t>(address);
    return position >= kFirstAddress && position < kEndAddress;
}

void CheckRange(int32_t device, const void* address, size_t bytes) {
    const auto lock = LockTables();
    TheMemory().Find(device, address, bytes);
}

uint8_t* Access(int32_t device, const void* address, size_t bytes) {
    const auto lock = LockTables();
    const auto [allocation, offset] = TheMemory().Find(device, address, bytes);
    allocation.FillChunks(offset, bytes);
    return allocation.block.get() + offset;
}

uint8_t* AccessWorkspace(int32_t device, void* address, size_t bytes) {
    const auto lock = LockTables();
    const auto [allocation, offset] = TheMemory().Find(device, address, bytes);
    // Filling the system's part too would cost most launches more than their kernel does.
    const size_t system = bytes >= kSystemWorkspaceBytes ? kSystemWorkspaceBytes : 0;
    uint8_t* workspace = allocation.block.get() + offset;
    allocation.FillChunks(offset + system, bytes - system);
    std::memset(workspace + system, kGarbage, bytes - system);
    return workspace;
}

}  // namespace ascendstep::backend

const void* ascendstep::sim::HostView(const void* address) {
    const auto lock = LockTables();
    try {
        const auto [allocation, offset] = backend::TheMemory().Find(backend::kAnyDevice, address, 0);
        allocation.FillChunks(0, allocation.paddedBytes);
        return allocation.block.get() + offset;
    } catch (const Failure&) {
        return address;
    }
}
