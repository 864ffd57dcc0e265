// How a TPipe has carved up the Unified Buffer, and who holds each buffer now.
// Queues set and await the same flags, with the same ids, as those of CANN 8.1.
#pragma once

#include <optional>
#include <vector>

#include "ascendstep/ascendc/queue.h"
#include "events.h"
#include "range.h"

namespace ascendstep::aicore {

inline constexpr uint32_t kMaxBuffers = 64;

// Library routines work in memory of their own, which lies this far from the Unified Buffer's start.
inline constexpr Range kRoutineMemory{256 * 1024, 2304 * 1024};

class Pipes;

class Buffers {
public:
    // The first buffer is at `base`, and each starts on a multiple of `alignment`.
    Buffers(Pipes& pipes, uint64_t base, uint64_t alignment) : pipes_(pipes), base_(base), alignment_(alignment) {}

    AscendC::TPipe* Owner() const { return owner_; }
    uint64_t CarvedBytes() const { return carved_; }
    uint64_t UsedBytes() const { return buffers_.empty() ? 0 : buffers_.back().bytes.end - base_; }
    void Open(const Site& site, AscendC::TPipe* owner);
    void Reset(const Site& site);
    void Close(const Site& site);

    int8_t FindEventId(const Site& site, HardEvent event, bool hold);
    void ReleaseEventId(const Site& site, HardEvent event, int32_t id);

    Region MakeBuffer(const Site& site, uint32_t bytes);
    QueueId MakeQueue(const Site& site, HardEvent handOver, int32_t depth, uint32_t buffers, uint32_t bytes);
    Region Allocate(const Site& site, QueueId id);
    void Enqueue(const Site& site, QueueId id, const Local& tensor, HardEvent event);
    Region Dequeue(const Site& site, QueueId id, HardEvent event);
    void Free(const Site& site, QueueId id, const Local& tensor);
    void AwaitFreed(const Site& site, QueueId id);
    QueueCounts Count(const Site& site, QueueId id);

    // A place outside any TPipe's buffers, `bytes` from the start. Such places may overlap, and are never freed.
    Local Static(const Range& bytes);
    // The place of an address, in the buffer that the kernel holds there, or else in the whole Unified Buffer.
    Local Find(const Site& site, uint64_t address);

    // The bytes of the buffer that `tensor` lies in, if the kernel still holds that buffer.
    Range BoundsOf(const Site& site, const char* name, const Local& tensor) const;

private:
    struct PendingFlag {
        HardEvent event;
        int8_t id;
    };

    struct Buffer {
        Range bytes;
        uint32_t lease = 0;  // Zero while the buffer is free.
        std::optional<PendingFlag> flag;
        std::optional<Site> freedBy;
    };

    struct Queue {
        QueueId id;
        HardEvent handBack;
        uint32_t depth;
        uint32_t first;
        uint32_t count;
        uint32_t cursor = 0;
        std::vector<uint32_t> waiting{};
    };

    void RequireOwner(const Site& site) const;
    void Carve(const Site& site, uint32_t bytes);
    Region RegionOf(uint32_t index) const;
    Queue& QueueOf(const Site& site, QueueId id);
    Buffer& HeldBuffer(const Site& site, const Queue& queue, const Local& tensor);
    void Signal(const Site& site, Buffer& buffer, HardEvent event);
    void Await(const Site& site, Buffer& buffer);

    Pipes& pipes_;
    const uint64_t base_;
    const uint64_t alignment_;
    uint64_t carved_ = 0;  // As on the chip, whatever the alignment.
    AscendC::TPipe* owner_ = nullptr;
    Site openedBy_{};
    std::vector<Buffer> buffers_;
    std::vector<Queue> queues_;
    std::vector<Range> statics_;  // A static place's lease is its number here, from 1.
    std::array<uint8_t, kEvents> heldIds_{};
    uint32_t lastSerial_ = 0;  // Of leases and queues, so that one from before a Reset matches nothing.
};

}  // namespace ascendstep::aicore
