// The events that pipes signal to each other.
#pragma once

#include <array>

#include "ascendstep/ascendc/sync.h"
#include "report.h"

namespace ascendstep::aicore {

using AscendC::HardEvent;

inline constexpr int kEvents = kPipes * kPipes;
inline constexpr int kEventIds = 8;

// Each event's place in kEventsBetween, by its number.
inline constexpr auto kEventIndices = [] {
    std::array<uint8_t, static_cast<int>(HardEvent::MTE3_S) + 1> indices{};
    for (int index = 0; index < kEvents; ++index) {
        indices[static_cast<int>(kEventsBetween[index / kPipes][index % kPipes])] = index;
    }
    return indices;
}();

constexpr int IndexOf(HardEvent event) { return kEventIndices[static_cast<int>(event)]; }
constexpr pipe_t SourceOf(HardEvent event) { return static_cast<pipe_t>(IndexOf(event) / kPipes); }
constexpr pipe_t TargetOf(HardEvent event) { return static_cast<pipe_t>(IndexOf(event) % kPipes); }
constexpr HardEvent EventBetween(pipe_t from, pipe_t to) { return kEventsBetween[from][to]; }

inline const char* NameOf(pipe_t pipe) {
    static constexpr const char* kNames[kPipes] = {"S", "V", "MTE2", "MTE3"};
    return kNames[pipe];
}

inline std::string NameOf(HardEvent event) { return Join({NameOf(SourceOf(event)), "_", NameOf(TargetOf(event))}); }

}  // namespace ascendstep::aicore
