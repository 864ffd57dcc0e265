// Flags and barriers.
#pragma once

#include "ascendstep/ascendc/base.h"

// The pipes of a vector core.
enum pipe_t : uint8_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL };
enum event_t : int32_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace AscendC {

// Numbered as in CANN, where the matrix core's events fill the gaps.
enum class HardEvent : uint8_t {
    MTE2_V = 4,
    V_MTE2,
    MTE3_V,
    V_MTE3,
    V_V = 10,
    MTE3_MTE2 = 19,
    MTE2_MTE3,
    S_V,
    V_S,
    S_MTE2,
    MTE2_S,
    S_MTE3,
    MTE3_S,
};

using TEventID = int8_t;

}  // namespace AscendC

namespace ascendstep::aicore {

using AscendC::HardEvent;

inline constexpr int kPipes = PIPE_ALL;

// By source, then target. Only V has an event with itself.
inline constexpr HardEvent kEventsBetween[kPipes][kPipes] = {
    {{}, HardEvent::S_V, HardEvent::S_MTE2, HardEvent::S_MTE3},
    {HardEvent::V_S, HardEvent::V_V, HardEvent::V_MTE2, HardEvent::V_MTE3},
    {HardEvent::MTE2_S, HardEvent::MTE2_V, {}, HardEvent::MTE2_MTE3},
    {HardEvent::MTE3_S, HardEvent::MTE3_V, HardEvent::MTE3_MTE2, {}},
};

AscendC::HardEvent CheckedEvent(const Caller& caller, pipe_t from, pipe_t to);
void RaiseFlag(const Site& site, AscendC::HardEvent event, int32_t id);
void AwaitFlag(const Site& site, AscendC::HardEvent event, int32_t id);
void DrainPipe(const Site& site, pipe_t pipe);
void AwaitAllCores(const Site& site);
void RequireMatrixCoreFree(const Site& site);

}  // namespace ascendstep::aicore

namespace AscendC {

template <HardEvent event>
void SetFlag(int32_t eventID, ASCENDSTEP_CALLER) {
    if (aicore::kChecked) aicore::RaiseFlag({"SetFlag", caller}, event, eventID);
}

template <HardEvent event>
void WaitFlag(int32_t eventID, ASCENDSTEP_CALLER) {
    if (aicore::kChecked) aicore::AwaitFlag({"WaitFlag", caller}, event, eventID);
}

template <pipe_t pipe>
void PipeBarrier(ASCENDSTEP_CALLER) {
    static_assert(pipe != PIPE_S, "Atlas A2 has no barrier on the scalar pipe, which keeps its own order");
    if (aicore::kChecked) aicore::DrainPipe({"PipeBarrier", caller}, pipe);
}

template <bool isAIVOnly = true>
void SyncAll(ASCENDSTEP_CALLER) {
    if (!isAIVOnly) aicore::RequireMatrixCoreFree({"SyncAll<false>", caller});
    aicore::AwaitAllCores({"SyncAll", caller});
}

enum class MemDsbT { ALL, DDR, UB, SEQ };

// It waits for the scalar unit's own accesses, which here are done at once.
template <MemDsbT memory>
void DataSyncBarrier() {}

// These let a kernel overlap its neighbours in a fused launch. Here kernels run one by one.
inline void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

template <pipe_t from, pipe_t to>
struct TQueSync {
    static constexpr auto kEvent = aicore::kEventsBetween[from][to];
    static_assert(from != to && from != PIPE_ALL && to != PIPE_ALL, "A flag needs two different pipes");

    void SetFlag(TEventID id, ASCENDSTEP_CALLER) { AscendC::SetFlag<kEvent>(id, caller); }
    void WaitFlag(TEventID id, ASCENDSTEP_CALLER) { AscendC::WaitFlag<kEvent>(id, caller); }
};

}  // namespace AscendC

// The compiler's own names for the same, which older kernels use.
inline void set_flag(pipe_t from, pipe_t to, event_t id, ASCENDSTEP_CALLER) {
    ascendstep::aicore::RaiseFlag({"set_flag", caller}, ascendstep::aicore::CheckedEvent(caller, from, to), id);
}

inline void wait_flag(pipe_t from, pipe_t to, event_t id, ASCENDSTEP_CALLER) {
    ascendstep::aicore::AwaitFlag({"wait_flag", caller}, ascendstep::aicore::CheckedEvent(caller, from, to), id);
}

inline void pipe_barrier(pipe_t pipe, ASCENDSTEP_CALLER) {
    ascendstep::aicore::DrainPipe({"pipe_barrier", caller}, pipe);
}
