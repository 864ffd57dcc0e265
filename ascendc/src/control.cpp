// The calls that move no data: each is passed to the part of the current core that keeps its state.
#include "core.h"
#include "kernel_operator.h"

namespace ascendstep::aicore {
namespace {

Buffers& CurrentBuffers() { return Core::Current().buffers; }

// A buffer's contents are not promised to last from one owner to the next.
Region Undefined(const Region& region) {
    Core::Current().undefined.Assign(BitsOfBytes({region.place.address, region.place.address + region.bytes}), true);
    return region;
}

}  // namespace

void BeginAtomic(const Site& site, Op op, Type type) { Core::Current().atomic = AtomicMode{site, op, type}; }
void LoadPadRegister(uint64_t bits) { Core::Current().padValue = bits; }

HardEvent CheckedEvent(const Caller& caller, pipe_t from, pipe_t to) {
    if (from != to && from != PIPE_ALL && to != PIPE_ALL) return EventBetween(from, to);
    Fail(rule::kMisuse, {"a flag", caller}, {"needs two different pipes"}, {"use pipe_barrier"});
}

void RaiseFlag(const Site& site, HardEvent event, int32_t id) { Core::Current().pipes.Set(site, event, id); }
void AwaitFlag(const Site& site, HardEvent event, int32_t id) { Core::Current().pipes.Wait(site, event, id); }
void DrainPipe(const Site& site, pipe_t pipe) { Core::Current().pipes.Barrier(site, pipe); }

void ResetPipe(const Site& site) { CurrentBuffers().Reset(site); }
AscendC::TPipe* CurrentPipe() { return CurrentBuffers().Owner(); }

int8_t FindEventId(const Site& site, HardEvent event, bool hold) {
    return CurrentBuffers().FindEventId(site, event, hold);
}

void ReleaseEventId(const Site& site, HardEvent event, int32_t id) { CurrentBuffers().ReleaseEventId(site, event, id); }

Region MakeBuffer(const Site& site, uint32_t bytes) { return Undefined(CurrentBuffers().MakeBuffer(site, bytes)); }

Region PartOfBuffer(const Site& site, const Region& buffer, uint64_t offset, uint64_t bytes) {
    if (buffer.place.lease && offset + bytes > buffer.bytes) {
        Fail(rule::kOutOfBounds, site,
             {"asks for bytes ", offset, " to ", offset + bytes, " of a UB buffer of ", buffer.bytes, " bytes"},
             {"the size counts elements, the offset and InitBuffer count bytes"});
    }
    Region part{buffer.place, static_cast<uint32_t>(bytes)};
    part.place.address += offset;
    return part;
}

Local PlaceAt(const Site& site, uint64_t offset, uint64_t bytes) {
    if (offset % kBlockBytes != 0) {
        Fail(rule::kMisaligned, site, {"starts ", offset % kBlockBytes, " bytes past a multiple of ", kBlockBytes},
             {"the address counts bytes, and the size counts elements"});
    }
    if (offset + bytes > kUbBytes) {
        Fail(rule::kLimit, site, {"ends at byte ", offset + bytes, " of the Unified Buffer, which has ", kUbBytes},
             {"use smaller tiles or fewer tensors"});
    }
    return CurrentBuffers().Static({offset, offset + WholeBlocks(bytes)});
}

Region UncarvedPart(const Site& site) {
    const uint32_t begin = CurrentBuffers().UsedBytes();
    const uint32_t bytes = std::max(begin, AscendC::TMP_UB_OFFSET) - begin;
    return Undefined({PlaceAt(site, begin, bytes), bytes});
}

uint64_t RawAddress(const Local& place) { return reinterpret_cast<uintptr_t>(Core::Current().At(place.address)); }

Local PlaceOfRawAddress(const Site& site, uint64_t address) {
    return CurrentBuffers().Find(site, address - RawAddress({}));
}

QueueId MakeQueue(const Site& site, HardEvent handOver, int32_t depth, uint32_t buffers, uint32_t bytes) {
    return CurrentBuffers().MakeQueue(site, handOver, depth, buffers, bytes);
}

void Enqueue(const Site& site, QueueId queue, const Local& tensor, HardEvent event) {
    CurrentBuffers().Enqueue(site, queue, tensor, event);
}

Region Allocate(const Site& site, QueueId queue) { return Undefined(CurrentBuffers().Allocate(site, queue)); }
Region Dequeue(const Site& site, QueueId queue, HardEvent event) {
    return CurrentBuffers().Dequeue(site, queue, event);
}
void Free(const Site& site, QueueId queue, const Local& tensor) { CurrentBuffers().Free(site, queue, tensor); }
void AwaitFreedBuffers(const Site& site, QueueId queue) { CurrentBuffers().AwaitFreed(site, queue); }
QueueCounts CountBuffers(const Site& site, QueueId queue) { return CurrentBuffers().Count(site, queue); }

}  // namespace ascendstep::aicore

namespace AscendC {

using aicore::Core;

void InitSocState() {
    Core::Current().atomic.reset();
    Core::Current().mask = {};
}

int64_t GetSystemCycle() { return ++Core::Current().cycleReads; }
void SetDeqScale(half scale) { Core::Current().deqScale = scale; }
void SetAtomicNone() { Core::Current().atomic.reset(); }
void SetMaskCount() { Core::Current().mask.isCounter = true; }
void SetMaskNorm() { Core::Current().mask.isCounter = false; }
void ResetMask() { Core::Current().mask = {Core::Current().mask.isCounter}; }

}  // namespace AscendC
