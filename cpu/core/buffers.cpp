// The Unified Buffer, and its queues.
#include <memory>

#include "ascendstep/soc.h"
#include "core.h"

namespace ascendstep::aicore {
namespace {

constexpr uint32_t kMaxBuffers = 64;
// Buffers start on a cache line, where the chip's start on a block.
constexpr uint64_t kLineBytes = 64;

struct Queue {
    Region RegionOf(uint32_t buffer) const { return {{first.place.address + buffer * pitch, buffer}, first.bytes}; }

    Region first;
    uint64_t pitch;
    uint32_t count;
    uint64_t held;  // A bit for each buffer.
    uint32_t entered, left;
    uint8_t waiting[kMaxBuffers];
};

struct UnifiedBuffer {
    AscendC::TPipe* owner;
    uint64_t carved;
    uint32_t queueCount;
    Queue queues[kMaxBuffers];
    alignas(kLineBytes) uint8_t bytes[kUbBytes + kMaxBuffers * kLineBytes];
};

UnifiedBuffer& Ub() {
    thread_local const auto buffer = std::make_unique<UnifiedBuffer>();
    return *buffer;
}

}  // namespace

void OpenPipe(const Site& site, AscendC::TPipe* pipe) {
    Ub().owner = pipe;
    registers = {};
    ResetPipe(site);
}

void ResetPipe(const Site&) { Ub().carved = Ub().queueCount = 0; }
void ClosePipe(const Site&, AscendC::TPipe*) noexcept {}
AscendC::TPipe* CurrentPipe() { return Ub().owner; }

Region MakeBuffer(const Site&, uint32_t bytes) {
    UnifiedBuffer& ub = Ub();
    const uint8_t* start = ub.bytes + ub.carved;
    ub.carved += RoundUp(bytes, kLineBytes);
    return {{reinterpret_cast<uintptr_t>(start)}, static_cast<uint32_t>(RoundUp(bytes, kBlockBytes))};
}

Region PartOfBuffer(const Site&, const Region& buffer, uint64_t offset, uint64_t bytes) {
    return {{buffer.place.address + offset}, static_cast<uint32_t>(bytes)};
}

QueueId MakeQueue(const Site& site, HardEvent, int32_t, uint32_t buffers, uint32_t bytes) {
    Ub().queues[Ub().queueCount] = {MakeBuffer(site, bytes), RoundUp(bytes, kLineBytes), buffers, 0, 0, 0, {}};
    for (uint32_t i = 1; i < buffers; ++i) MakeBuffer(site, bytes);
    return Ub().queueCount++;
}

// The lowest free buffer, which is the likeliest to be in the cache.
Region Allocate(const Site&, QueueId id) {
    Queue& queue = Ub().queues[id];
    const uint32_t buffer = __builtin_ctzll(~queue.held);
    queue.held |= uint64_t{1} << buffer;
    return queue.RegionOf(buffer);
}

void Enqueue(const Site&, QueueId id, const Local& tensor, HardEvent) {
    Queue& queue = Ub().queues[id];
    queue.waiting[queue.entered++ % kMaxBuffers] = tensor.buffer;
}

Region Dequeue(const Site&, QueueId id, HardEvent) {
    Queue& queue = Ub().queues[id];
    return queue.RegionOf(queue.waiting[queue.left++ % kMaxBuffers]);
}

void Free(const Site&, QueueId id, const Local& tensor) { Ub().queues[id].held &= ~(uint64_t{1} << tensor.buffer); }
void AwaitFreedBuffers(const Site&, QueueId) {}

QueueCounts CountBuffers(const Site&, QueueId id) {
    const Queue& queue = Ub().queues[id];
    return {static_cast<int32_t>(queue.entered - queue.left),
            static_cast<int32_t>(queue.count - __builtin_popcountll(queue.held))};
}

}  // namespace ascendstep::aicore
