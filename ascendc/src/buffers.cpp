#include "buffers.h"

#include "ascendstep/soc.h"
#include "core.h"

namespace ascendstep::aicore {
namespace {

constexpr uint32_t kStaticBuffer = kMaxBuffers;

Violation UseAfterFree(const Site& site, const char* name, const Site& freedBy) {
    return {rule::kUseAfterFree,
            site,
            {"is given ", name, ", which was freed"},
            freedBy,
            {"last freed its buffer"},
            {"call FreeTensor once, after the tensor's last use"}};
}

}  // namespace

void Buffers::Open(const Site& site, AscendC::TPipe* owner) {
    if (owner_) {
        Fail(rule::kMisuse, site, {"is made while another is alive, and both would hand out the same memory"},
             openedBy_, {"is the other"}, {"make one TPipe and pass it around, or Destroy the first"});
    }
    owner_ = owner;
    openedBy_ = site;
}

void Buffers::Reset(const Site& site) {
    for (const Queue& queue : queues_) AwaitFreed(site, queue.id);
    buffers_.clear();
    carved_ = 0;
    queues_.clear();
    heldIds_ = {};
}

void Buffers::Close(const Site& site) {
    owner_ = nullptr;
    Reset(site);
    pipes_.Barrier(site, PIPE_ALL);
}

int8_t Buffers::FindEventId(const Site& site, HardEvent event, bool hold) {
    RequireOwner(site);
    uint8_t& held = heldIds_[IndexOf(event)];
    for (int8_t id = 0; id < kEventIds; ++id) {
        if (held >> id & 1) continue;
        if (hold) held |= 1 << id;
        return id;
    }
    Fail(rule::kLimit, site, {"needs an event id of ", NameOf(event), ", and all ", kEventIds, " are held"},
         {"each queue buffer holds an id, so keep to 8 buffers for each position; match AllocEventID with "
          "ReleaseEventID"});
}

void Buffers::ReleaseEventId(const Site& site, HardEvent event, int32_t id) {
    RequireRange(site, "event id", id, 0, kEventIds - 1, "release the id that AllocEventID gave");
    heldIds_[IndexOf(event)] &= ~(1 << id);
}

Region Buffers::MakeBuffer(const Site& site, uint32_t bytes) {
    Carve(site, bytes);
    buffers_.back().lease = ++lastSerial_;
    return RegionOf(buffers_.size() - 1);
}

QueueId Buffers::MakeQueue(const Site& site, HardEvent handOver, int32_t depth, uint32_t buffers, uint32_t bytes) {
    RequireRange(site, "buffer count", buffers, 1, kMaxBuffers, "give a queue 1 buffer, or 2 for double buffering");
    const uint32_t first = buffers_.size();
    for (uint32_t i = 0; i < buffers; ++i) Carve(site, bytes);
    const HardEvent handBack = EventBetween(TargetOf(handOver), SourceOf(handOver));
    queues_.push_back({++lastSerial_, handBack, static_cast<uint32_t>(depth), first, buffers});
    return lastSerial_;
}

Region Buffers::Allocate(const Site& site, QueueId id) {
    Queue& queue = QueueOf(site, id);
    // Nothing overlaps on a CPU, so it takes the lowest free buffer, which is the likeliest to be in the cache.
    if (!kChecked) queue.cursor = 0;
    for (uint32_t tries = 0; tries < queue.count; ++tries) {
        const uint32_t index = queue.first + queue.cursor;
        queue.cursor = (queue.cursor + 1) % queue.count;
        if (buffers_[index].lease) continue;
        Await(site, buffers_[index]);
        buffers_[index].lease = ++lastSerial_;
        return RegionOf(index);
    }
    Fail(rule::kDeadlock, site, {"waits for a free buffer, and all ", queue.count, " of the queue's are in use"},
         {"call FreeTensor first, or give InitBuffer more buffers"});
}

void Buffers::Enqueue(const Site& site, QueueId id, const Local& tensor, HardEvent event) {
    Queue& queue = QueueOf(site, id);
    Buffer& buffer = HeldBuffer(site, queue, tensor);
    if (queue.waiting.size() >= queue.depth) {
        Fail(rule::kLimit, site, {"adds to a full queue of depth ", queue.depth},
             {"call DeQue first, or raise the depth in the queue's type"});
    }
    Signal(site, buffer, event);
    queue.waiting.push_back(tensor.buffer);
}

Region Buffers::Dequeue(const Site& site, QueueId id, HardEvent event) {
    Queue& queue = QueueOf(site, id);
    if (queue.waiting.empty()) Fail(rule::kDeadlock, site, {"waits on an empty queue"}, {"call EnQue first"});
    const uint32_t index = queue.waiting.front();
    queue.waiting.erase(queue.waiting.begin());
    if (const HardEvent set = buffers_[index].flag->event; set != event) {
        Fail(rule::kDeadlock, site, {"waits for ", NameOf(event), ", but EnQue set ", NameOf(set)},
             {"give EnQue and DeQue the same positions"});
    }
    Await(site, buffers_[index]);
    return RegionOf(index);
}

void Buffers::Free(const Site& site, QueueId id, const Local& tensor) {
    const Queue& queue = QueueOf(site, id);
    Buffer& buffer = HeldBuffer(site, queue, tensor);
    Signal(site, buffer, queue.handBack);
    buffer.lease = 0;
    buffer.freedBy = site;
}

void Buffers::AwaitFreed(const Site& site, QueueId id) {
    const Queue& queue = QueueOf(site, id);
    for (uint32_t index = queue.first; index < queue.first + queue.count; ++index) {
        if (!buffers_[index].lease) Await(site, buffers_[index]);
    }
}

QueueCounts Buffers::Count(const Site& site, QueueId id) {
    const Queue& queue = QueueOf(site, id);
    const auto first = buffers_.begin() + queue.first;
    const auto idle = std::count_if(first, first + queue.count, [](const Buffer& buffer) { return !buffer.lease; });
    return {static_cast<int32_t>(queue.waiting.size()), static_cast<int32_t>(idle)};
}

Local Buffers::Static(const Range& bytes) {
    const Range bounds{base_ + bytes.begin, base_ + bytes.end};
    const auto isSame = [&](const Range& other) { return other.begin == bounds.begin && other.end == bounds.end; };
    const size_t index = std::find_if(statics_.begin(), statics_.end(), isSame) - statics_.begin();
    if (index == statics_.size()) statics_.push_back(bounds);
    return {bounds.begin, kStaticBuffer, static_cast<uint32_t>(index + 1)};
}

Local Buffers::Find(const Site& site, uint64_t address) {
    for (uint32_t index = 0; index < buffers_.size(); ++index) {
        if (buffers_[index].lease && buffers_[index].bytes.Contains(address))
            return {address, index, buffers_[index].lease};
    }
    if (address - base_ >= kUbBytes) {
        Fail(rule::kOutOfBounds, site, {"is given an address outside the Unified Buffer"}, {"take it from GetPhyAddr"});
    }
    return {address, kStaticBuffer, Static({0, kUbBytes}).lease};
}

Range Buffers::BoundsOf(const Site& site, const char* name, const Local& tensor) const {
    if (!tensor.lease) {
        Fail(rule::kMisuse, site, {"is given ", name, ", which has no memory"},
             {"call InitBuffer, then take the tensor from AllocTensor, DeQue or Get"});
    }
    if (tensor.buffer == kStaticBuffer) return statics_[tensor.lease - 1];
    const Buffer* buffer = tensor.buffer < buffers_.size() ? &buffers_[tensor.buffer] : nullptr;
    if (buffer && buffer->lease == tensor.lease) return buffer->bytes;
    if (buffer && buffer->freedBy) {
        Report(Severity::kWrong, UseAfterFree(site, name, *buffer->freedBy));
        return buffer->bytes;
    }
    Fail(rule::kUseAfterFree, site, {"is given ", name, ", whose TPipe was reset or destroyed"},
         {"keep the TPipe alive, or call InitBuffer again"});
}

void Buffers::RequireOwner(const Site& site) const {
    if (!owner_) Fail(rule::kMisuse, site, {"needs a TPipe, and none is alive"}, {"make a TPipe first"});
}

void Buffers::Carve(const Site& site, uint32_t bytes) {
    RequireOwner(site);
    const uint64_t carved = carved_ + WholeBlocks(bytes);
    if (carved > kUbBytes) {
        Fail(rule::kLimit, site, {"brings the Unified Buffer's use to ", carved, " bytes, of ", kUbBytes},
             {"use smaller tiles or fewer buffers"});
    }
    if (buffers_.size() == kMaxBuffers) {
        Fail(rule::kLimit, site, {"makes more than ", kMaxBuffers, " buffers"}, {"share one TBuf among small tensors"});
    }
    const uint64_t begin = DivideUp(buffers_.empty() ? base_ : buffers_.back().bytes.end, alignment_) * alignment_;
    buffers_.emplace_back().bytes = {begin, begin + WholeBlocks(bytes)};
    carved_ = carved;
}

Region Buffers::RegionOf(uint32_t index) const {
    const Buffer& buffer = buffers_[index];
    return {{buffer.bytes.begin, index, buffer.lease}, static_cast<uint32_t>(buffer.bytes.Size())};
}

Buffers::Queue& Buffers::QueueOf(const Site& site, QueueId id) {
    for (Queue& queue : queues_) {
        if (queue.id == id) return queue;
    }
    Fail(rule::kMisuse, site, {"uses a queue that has no buffers"}, {"call InitBuffer on the queue first"});
}

Buffers::Buffer& Buffers::HeldBuffer(const Site& site, const Queue& queue, const Local& tensor) {
    // A queue could not keep count of a buffer that is freed twice.
    const Buffer* held = tensor.lease && tensor.buffer < buffers_.size() ? &buffers_[tensor.buffer] : nullptr;
    if (held && held->lease != tensor.lease && held->freedBy) Stop(UseAfterFree(site, "tensor", *held->freedBy));
    BoundsOf(site, "tensor", tensor);
    if (tensor.buffer - queue.first >= queue.count) {
        Fail(rule::kMisuse, site, {"is given a tensor that is not from this queue"},
             {"use the queue whose AllocTensor gave the tensor"});
    }
    Buffer& buffer = buffers_[tensor.buffer];
    if (buffer.flag) Fail(rule::kMisuse, site, {"is given a tensor that is still in the queue"}, {"call DeQue first"});
    return buffer;
}

void Buffers::Signal(const Site& site, Buffer& buffer, HardEvent event) {
    buffer.flag = PendingFlag{event, FindEventId(site, event, true)};
    pipes_.Set(site, event, buffer.flag->id);
}

void Buffers::Await(const Site& site, Buffer& buffer) {
    if (!buffer.flag) return;
    pipes_.Wait(site, buffer.flag->event, buffer.flag->id);
    ReleaseEventId(site, buffer.flag->event, buffer.flag->id);
    buffer.flag.reset();
}

}  // namespace ascendstep::aicore
