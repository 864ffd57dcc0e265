// Flags and barriers.
#pragma once

#include "ascendstep/ascendc/base.h"

// The pipes of a vector core.
enum pipe_t : uint8_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL };
enum event_t : int32_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace ascendstep::aicore {

inline constexpr int kPipes = PIPE_ALL;

constexpr uint8_t EventCode(pipe_t from, pipe_t to) { return from * kPipes + to; }

}  // namespace ascendstep::aicore

namespace AscendC {

#define ASCENDSTEP_EVENT(from, to) from##_##to = aicore::EventCode(PIPE_##from, PIPE_##to)
#define ASCENDSTEP_EVENTS(one, other) ASCENDSTEP_EVENT(one, other), ASCENDSTEP_EVENT(other, one)
enum class HardEvent : uint8_t {
    ASCENDSTEP_EVENTS(MTE2, V),
    ASCENDSTEP_EVENTS(MTE3, V),
    ASCENDSTEP_EVENTS(MTE2, MTE3),
    ASCENDSTEP_EVENTS(S, V),
    ASCENDSTEP_EVENTS(S, MTE2),
    ASCENDSTEP_EVENTS(S, MTE3),
    ASCENDSTEP_EVENT(V, V),
};
#undef ASCENDSTEP_EVENTS
#undef ASCENDSTEP_EVENT

using TEventID = int8_t;

}  // namespace AscendC

namespace ascendstep::aicore {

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
    aicore::RaiseFlag({"SetFlag", caller}, event, eventID);
}

template <HardEvent event>
void WaitFlag(int32_t eventID, ASCENDSTEP_CALLER) {
    aicore::AwaitFlag({"WaitFlag", caller}, event, eventID);
}

template <pipe_t pipe>
void PipeBarrier(ASCENDSTEP_CALLER) {
    static_assert(pipe != PIPE_S, "Atlas A2 has no barrier on the scalar pipe, which keeps its own order");
    aicore::DrainPipe({"PipeBarrier", caller}, pipe);
}

template <bool isAIVOnly = true>
void SyncAll(ASCENDSTEP_CALLER) {
    if (!isAIVOnly) aicore::RequireMatrixCoreFree({"SyncAll<false>", caller});
    aicore::AwaitAllCores({"SyncAll", caller});
}

template <pipe_t from, pipe_t to>
struct TQueSync {
    static constexpr auto kEvent = static_cast<HardEvent>(aicore::EventCode(from, to));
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
