// TPipe, which carves up the Unified Buffer, and the queues and plain buffers that it makes.
#pragma once

#include "ascendstep/ascendc/sync.h"
#include "ascendstep/ascendc/tensor.h"

namespace AscendC {

class TPipe;

}  // namespace AscendC

namespace ascendstep::aicore {

using AscendC::HardEvent;
using AscendC::TPosition;

// The flag that hands a buffer from whoever fills it to whoever reads it. Its reverse hands the buffer back.
constexpr HardEvent HandOverEvent(TPosition from, TPosition to) {
    if (from == TPosition::GM) return HardEvent::MTE2_V;
    return to == TPosition::GM ? HardEvent::V_MTE3 : HardEvent::MTE2_MTE3;
}

struct Region {
    Local place;
    uint32_t bytes = 0;
};

// Zero until InitBuffer.
using QueueId = uint32_t;

struct QueueCounts {
    int32_t waiting;
    int32_t idle;
};

void OpenPipe(const Site& site, AscendC::TPipe* pipe);
void ResetPipe(const Site& site);
void ClosePipe(const Site& site, AscendC::TPipe* pipe) noexcept;
[[gnu::pure]] AscendC::TPipe* CurrentPipe();
int8_t FindEventId(const Site& site, HardEvent event, bool hold);
void ReleaseEventId(const Site& site, HardEvent event, int32_t id);

Region MakeBuffer(const Site& site, uint32_t bytes);
Region PartOfBuffer(const Site& site, const Region& buffer, uint64_t offset, uint64_t bytes);
Region UncarvedPart(const Site& site);
QueueId MakeQueue(const Site& site, HardEvent handOver, int32_t depth, uint32_t buffers, uint32_t bytes);
Region Allocate(const Site& site, QueueId queue);
void Enqueue(const Site& site, QueueId queue, const Local& tensor, HardEvent event);
Region Dequeue(const Site& site, QueueId queue, HardEvent event);
void Free(const Site& site, QueueId queue, const Local& tensor);
void AwaitFreedBuffers(const Site& site, QueueId queue);
QueueCounts CountBuffers(const Site& site, QueueId queue);

}  // namespace ascendstep::aicore

namespace AscendC {

// A queue may be told its sizes in advance, which only makes the chip's scalar code shorter.
struct TQueConfig {
    bool nd2nz = false;
    bool nz2nd = false;
    bool scmBlockGroup = false;
    uint32_t bufferLen = 0;
    uint32_t bufferNumber = 0;
    uint32_t consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false;
    bool enableLoopQueue = false;
};

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
public:
    template <typename T>
    LocalTensor<T> AllocTensor(ASCENDSTEP_CALLER) {
        const aicore::Region region = aicore::Allocate({"AllocTensor", caller}, id_);
        return {region.place, region.bytes};
    }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor, ASCENDSTEP_CALLER) {
        return EnQue<src, dst>(tensor, caller);
    }

    template <TPosition from, TPosition to, typename T>
    bool EnQue(const LocalTensor<T>& tensor, ASCENDSTEP_CALLER) {
        aicore::Enqueue({"EnQue", caller}, id_, PlaceOf(tensor), aicore::HandOverEvent(from, to));
        return true;
    }

    template <typename T = uint8_t>
    LocalTensor<T> DeQue(ASCENDSTEP_CALLER) {
        return DeQue<src, dst, T>(caller);
    }

    template <TPosition from, TPosition to, typename T>
    LocalTensor<T> DeQue(ASCENDSTEP_CALLER) {
        const aicore::Region region = aicore::Dequeue({"DeQue", caller}, id_, aicore::HandOverEvent(from, to));
        return {region.place, region.bytes};
    }

    template <typename T>
    void FreeTensor(LocalTensor<T>& tensor, ASCENDSTEP_CALLER) {
        aicore::Free({"FreeTensor", caller}, id_, PlaceOf(tensor));
    }

    void FreeAllEvent(ASCENDSTEP_CALLER) { aicore::AwaitFreedBuffers({"FreeAllEvent", caller}, id_); }
    int32_t GetTensorCountInQue(ASCENDSTEP_CALLER) { return aicore::CountBuffers({"TQue", caller}, id_).waiting; }
    bool HasTensorInQue(ASCENDSTEP_CALLER) { return GetTensorCountInQue(caller) > 0; }
    bool VacantInQue(ASCENDSTEP_CALLER) { return GetTensorCountInQue(caller) < depth; }
    bool HasIdleBuffer(ASCENDSTEP_CALLER) { return aicore::CountBuffers({"TQue", caller}, id_).idle > 0; }

private:
    friend class TPipe;
    aicore::QueueId id_ = 0;
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<position == TPosition::VECIN ? TPosition::GM : position,
                             position == TPosition::VECOUT ? TPosition::GM : position, depth, mask> {};

template <TPosition position = TPosition::LCM>
class TBuf {
public:
    template <typename T>
    LocalTensor<T> Get(ASCENDSTEP_CALLER) {
        return Get<T>(region_.bytes / sizeof(T), caller);
    }

    template <typename T>
    LocalTensor<T> Get(uint32_t size, ASCENDSTEP_CALLER) {
        return GetWithOffset<T>(size, 0, caller);
    }

    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t size, uint32_t byteOffset, ASCENDSTEP_CALLER) {
        const aicore::Region part = aicore::PartOfBuffer({"TBuf::Get", caller}, region_, byteOffset, size * sizeof(T));
        return {part.place, part.bytes};
    }

    // A TBuf takes a queue's calls too, and orders nothing.
    template <typename T>
    LocalTensor<T> AllocTensor(ASCENDSTEP_CALLER) {
        return Get<T>(caller);
    }

    template <typename T>
    void FreeTensor(const LocalTensor<T>&) {}

private:
    friend class TPipe;
    aicore::Region region_;
};

class TPipe {
public:
    TPipe(ASCENDSTEP_CALLER) : madeAt_(caller) { aicore::OpenPipe({"TPipe", caller}, this); }
    TPipe(const TPipe&) = delete;
    TPipe& operator=(const TPipe&) = delete;
    ~TPipe() { aicore::ClosePipe({"~TPipe", madeAt_}, this); }

    void Init(ASCENDSTEP_CALLER) {
        if (aicore::CurrentPipe() != this) aicore::OpenPipe({"Init", caller}, this);
        Reset(caller);
    }

    void Destroy(ASCENDSTEP_CALLER) { aicore::ClosePipe({"Destroy", caller}, this); }
    void Reset(ASCENDSTEP_CALLER) { aicore::ResetPipe({"Reset", caller}); }

    template <TPosition src, TPosition dst, int32_t depth, auto mask>
    bool InitBuffer(TQueBind<src, dst, depth, mask>& queue, uint8_t buffers, uint32_t bytes, ASCENDSTEP_CALLER) {
        queue.id_ = aicore::MakeQueue({"InitBuffer", caller}, aicore::HandOverEvent(src, dst), depth, buffers, bytes);
        return true;
    }

    template <TPosition position>
    bool InitBuffer(TBuf<position>& buffer, uint32_t bytes, ASCENDSTEP_CALLER) {
        buffer.region_ = aicore::MakeBuffer({"InitBuffer", caller}, bytes);
        return true;
    }

    // Static, so that a call through GetTPipePtr() with no TPipe alive is reported and does not crash.
    static TEventID FetchEventID(HardEvent event, ASCENDSTEP_CALLER) {
        return aicore::kChecked ? aicore::FindEventId({"FetchEventID", caller}, event, false) : 0;
    }

    template <HardEvent event>
    static TEventID FetchEventID(ASCENDSTEP_CALLER) {
        return FetchEventID(event, caller);
    }

    template <HardEvent event>
    static TEventID AllocEventID(ASCENDSTEP_CALLER) {
        return aicore::FindEventId({"AllocEventID", caller}, event, true);
    }

    template <HardEvent event>
    static void ReleaseEventID(TEventID id, ASCENDSTEP_CALLER) {
        aicore::ReleaseEventId({"ReleaseEventID", caller}, event, id);
    }

private:
    aicore::Caller madeAt_;
};

// Gives all of the Unified Buffer that InitBuffer has not taken.
template <typename T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& tensor, ASCENDSTEP_CALLER) {
    const aicore::Region rest = aicore::UncarvedPart({"PopStackBuffer", caller});
    tensor = {rest.place, rest.bytes};
    return true;
}

enum class Hardware : uint8_t { UB = 1 };

// Hands out static tensors one after another, from the start of the Unified Buffer.
template <Hardware hardware = Hardware::UB>
class LocalMemAllocator {
public:
    uint32_t GetCurAddr() const { return next_; }

    template <TPosition position, typename T>
    LocalTensor<T> Alloc(uint32_t size, ASCENDSTEP_CALLER) {
        const LocalTensor<T> tensor(position, next_, size, caller);
        next_ += (size * sizeof(T) + ONE_BLK_SIZE - 1) / ONE_BLK_SIZE * ONE_BLK_SIZE;
        return tensor;
    }

    template <TPosition position, typename T, uint32_t size>
    LocalTensor<T> Alloc(ASCENDSTEP_CALLER) {
        return Alloc<position, T>(size, caller);
    }

    template <typename T>
    LocalTensor<T> Alloc(uint32_t size, ASCENDSTEP_CALLER) {
        return Alloc<TPosition::VECCALC, T>(size, caller);
    }

    template <typename T, uint32_t size>
    LocalTensor<T> Alloc(ASCENDSTEP_CALLER) {
        return Alloc<T>(size, caller);
    }

private:
    uint32_t next_ = 0;
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return ascendstep::aicore::CurrentPipe(); }
