// ACL's allocations, copies and fills.
#include <cstring>

#include "acl/acl.h"
#include "acl/context.h"
#include "acl/host_heap.h"
#include "ascendstep/tiling.h"
#include "backends/backend.h"

using namespace ascendstep;

namespace {

constexpr size_t kBlockBytes = 32;

struct PinnedHeap : HostHeap {};

void CheckSize(size_t size) {
    if (size == 0) Fail(ACL_ERROR_INVALID_PARAM, "size is 0");
    if (size > SIZE_MAX / 2) Fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "out of memory: ", size, " bytes were asked for");
}

void AllocateOnDevice(void** devPtr, size_t size, size_t padding) {
    void*& result = Required(devPtr, "devPtr");
    CheckSize(size);
    result = backend::Allocate(CurrentContext()->device, size, AlignUp(size, kBlockBytes) + padding);
    CountLiveObjects(1);
}

// One end of a copy, or the target of a fill.
class Range {
public:
    Range(const char* name, const void* address, size_t bytes) : address_(address), bytes_(bytes) {
        if (!address) Fail(ACL_ERROR_INVALID_PARAM, name, " is null");
        if (!backend::kSeparateDevice) return;
        if (OnDevice()) backend::CheckRange(backend::kAnyDevice, address, bytes);
        const size_t available = Global<PinnedHeap>().BytesFrom(address);
        pinned_ = available > 0;
        if (pinned_ && available < bytes) {
            Fail(ACL_ERROR_RT_PARAM_INVALID, name, " has ", available, " bytes left in its allocation, not ", bytes);
        }
    }

    bool OnDevice() const { return backend::IsDeviceAddress(address_); }
    bool Pageable() const { return !OnDevice() && !pinned_; }

    uint8_t* Access() const {
        if (OnDevice()) return backend::Access(backend::kAnyDevice, address_, bytes_);
        if (pinned_ && Global<PinnedHeap>().BytesFrom(address_) < bytes_) {
            Fail(ACL_ERROR_RT_PARAM_INVALID, "the host memory at ", address_, " was freed");
        }
        return static_cast<uint8_t*>(const_cast<void*>(address_));
    }

private:
    const void* address_;
    size_t bytes_;
    bool pinned_ = false;
};

void CheckDirection(const Range& dst, const Range& src, aclrtMemcpyKind kind) {
    static const char* const kSides[] = {"host", "device"};
    if (kind == ACL_MEMCPY_DEFAULT || !backend::kSeparateDevice) return;
    const bool betweenDevices = kind == ACL_MEMCPY_DEVICE_TO_DEVICE || kind == ACL_MEMCPY_INNER_DEVICE_TO_DEVICE ||
                                kind == ACL_MEMCPY_INTER_DEVICE_TO_DEVICE;
    const bool fromDevice = betweenDevices || kind == ACL_MEMCPY_DEVICE_TO_HOST;
    const bool toDevice =
        betweenDevices || kind == ACL_MEMCPY_HOST_TO_DEVICE || kind == ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE;
    if (src.OnDevice() == fromDevice && dst.OnDevice() == toDevice) return;
    Fail(ACL_ERROR_RT_PARAM_INVALID, "kind says ", kSides[fromDevice], " to ", kSides[toDevice],
         ", but the addresses are ", kSides[src.OnDevice()], " to ", kSides[dst.OnDevice()]);
}

struct Transfer {
    std::function<void()> run = [] {};
    bool pageable = false;
};

Transfer Copy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind) {
    if (count > destMax) Fail(ACL_ERROR_INVALID_PARAM, "count is ", count, ", but destMax is ", destMax);
    if (count == 0) return {};
    const Range to("dst", dst, count), from("src", src, count);
    CheckDirection(to, from, kind);
    return {[=] { std::memmove(to.Access(), from.Access(), count); }, to.Pageable() || from.Pageable()};
}

Transfer Fill(void* devPtr, size_t maxCount, int32_t value, size_t count) {
    if (count > maxCount) Fail(ACL_ERROR_INVALID_PARAM, "count is ", count, ", but maxCount is ", maxCount);
    if (count == 0) return {};
    const Range target("devPtr", devPtr, count);
    return {[=] { std::memset(target.Access(), value, count); }, target.Pageable()};
}

void Enqueue(Transfer transfer, aclrtStream handle) {
    const auto stream = StreamForWork(handle);
    const Stream::Position position = stream->Enqueue([run = std::move(transfer.run)] {
        try {
            run();
        } catch (const Failure& failure) {
            Fail(ACL_ERROR_RT_SYS_DMA, "a copy or fill lost its memory before it ran: ", failure.what());
        }
    });
    if (transfer.pageable) stream->Synchronize(position);
}

}  // namespace

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy) {
    return Guard(__func__, [&] { AllocateOnDevice(devPtr, size, kBlockBytes); });
}

aclError aclrtMallocAlign32(void** devPtr, size_t size, aclrtMemMallocPolicy) {
    return Guard(__func__, [&] { AllocateOnDevice(devPtr, size, 0); });
}

aclError aclrtFree(void* devPtr) {
    return Guard(__func__, [&] {
        CurrentContext();
        const auto lock = Stream::PauseAll();
        backend::Free(devPtr);
        CountLiveObjects(-1);
    });
}

aclError aclrtMallocHost(void** hostPtr, size_t size) {
    return Guard(__func__, [&] {
        void*& result = Required(hostPtr, "hostPtr");
        CheckSize(size);
        CurrentContext();
        result = Global<PinnedHeap>().Allocate(size);
        if (backend::kSeparateDevice) std::memset(result, kGarbage, size);
        CountLiveObjects(1);
    });
}

aclError aclrtFreeHost(void* hostPtr) {
    return Guard(__func__, [&] {
        CurrentContext();
        const auto lock = Stream::PauseAll();
        Global<PinnedHeap>().Free(hostPtr);
        CountLiveObjects(-1);
    });
}

aclError aclrtGetMemInfo(aclrtMemAttr, size_t* free, size_t* total) {
    return Guard(__func__, [&] {
        const backend::MemoryUse use = backend::Memory(CurrentContext()->device);
        Required(free, "free") = use.free;
        Required(total, "total") = use.total;
    });
}

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind) {
    return Guard(__func__, [&] {
        CurrentContext();
        Copy(dst, destMax, src, count, kind).run();
    });
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
    return Guard(__func__, [&] {
        CurrentContext();
        Fill(devPtr, maxCount, value, count).run();
    });
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream) {
    return Guard(__func__, [&] { Enqueue(Copy(dst, destMax, src, count, kind), stream); });
}

aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream stream) {
    return Guard(__func__, [&] { Enqueue(Fill(devPtr, maxCount, value, count), stream); });
}
