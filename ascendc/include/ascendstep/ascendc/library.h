// Library routines that broadcast, fill or wait.
#pragma once

#include "ascendstep/ascendc/rearrange.h"
#include "ascendstep/ascendc/sync.h"

namespace ascendstep::aicore {

struct Extent {
    uint32_t rows;
    uint32_t columns;
};

void BroadcastMatrix(const Site& site, const Operand& dst, const Local& src, Extent to, Extent from,
                     const Scratch& scratch);
void FillGlobal(const Site& site, const Global& dst, uint64_t count, uint32_t elementBytes, uint64_t value);
void AwaitCounters(const Site& site, const Global& counters, const Local& scratch, int32_t usedCores);

template <int32_t dim>
Extent ExtentOf(const uint32_t* shape) {
    static_assert(dim == 1 || dim == 2, "Atlas A2 has Broadcast only for 1 or 2 dimensions");
    return {dim == 1 ? 1 : shape[0], shape[dim - 1]};
}

}  // namespace ascendstep::aicore

namespace AscendC {

#define ASCENDSTEP_BROADCAST(name)                                                                   \
    template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>                     \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dstShape[],       \
              const uint32_t srcShape[], const aicore::Scratch& scratch = {}, ASCENDSTEP_CALLER) {   \
        ASCENDSTEP_EXPECT_TYPE(name, T, half, float, int8_t, uint8_t);                               \
        aicore::BroadcastMatrix({#name, caller}, dst, PlaceOf(src), aicore::ExtentOf<dim>(dstShape), \
                                aicore::ExtentOf<dim>(srcShape), scratch);                           \
    }
ASCENDSTEP_BROADCAST(Broadcast)
ASCENDSTEP_BROADCAST(BroadCast)
#undef ASCENDSTEP_BROADCAST

// The fill is a copy on MTE3, and may not have finished when the call returns.
template <typename T>
void InitOutput(const GlobalTensor<T>& dst, uint32_t count, T value = 0, ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_MOVABLE(InitOutput);
    aicore::FillGlobal({"InitOutput", caller}, PlaceOf(dst), count, sizeof(T), aicore::BitsOf(value));
}

template <typename T>
void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t count, T value, ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_MOVABLE(InitGlobalMemory);
    aicore::FillGlobal({"InitGlobalMemory", caller}, PlaceOf(dst), count, sizeof(T), aicore::BitsOf(value));
    PipeBarrier<PIPE_MTE3>(caller);
}

// CANN 9's name for it.
template <typename T>
void Fill(const GlobalTensor<T>& dst, uint64_t count, T value, ASCENDSTEP_CALLER) {
    InitGlobalMemory(dst, count, value, caller);
}

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace, int32_t usedCores = 0,
             ASCENDSTEP_CALLER) {
    aicore::AwaitCounters({"SyncAll", caller}, PlaceOf(gmWorkspace), PlaceOf(ubWorkspace), usedCores);
}

}  // namespace AscendC
