// Device `cpu`: its memory is the host's, so any address will do.
#include <unistd.h>

#include "acl/host_heap.h"
#include "backends/backend.h"

namespace ascendstep::backend {
namespace {

struct DeviceHeap : HostHeap {};

}  // namespace

const bool kSeparateDevice = false;

void* Allocate(int32_t, size_t, size_t paddedBytes) { return Global<DeviceHeap>().Allocate(paddedBytes); }

void Free(void* address) { Global<DeviceHeap>().Free(address); }

MemoryUse Memory(int32_t) {
    const size_t page = sysconf(_SC_PAGESIZE);
    return {page * sysconf(_SC_AVPHYS_PAGES), page * sysconf(_SC_PHYS_PAGES)};
}

bool IsDeviceAddress(const void*) { return false; }

void CheckRange(int32_t, const void*, size_t) {}

uint8_t* Access(int32_t, const void* address, size_t) { return static_cast<uint8_t*>(const_cast<void*>(address)); }

uint8_t* AccessWorkspace(int32_t, void* address, size_t) { return static_cast<uint8_t*>(address); }

}  // namespace ascendstep::backend
