// Happens-before between the pipes of one core.
//
// Each pipe's work is cut into epochs, and a flag or a barrier ends one. Each pipe has a vector clock: for every pipe,
// itself included, the last epoch that is sure to be complete before its own next instruction starts.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "events.h"

namespace ascendstep::aicore {

namespace timing {
class Recorder;
}

class Pipes {
public:
    // Flags and barriers at `ignored` order nothing. It is null, "file:line", or "file:line:n" for the nth time only.
    Pipes(const char* ignored, timing::Recorder* recorder);

    uint32_t Epoch(pipe_t pipe) const { return epochs_[pipe]; }

    // Whether the next instruction on `later` must wait for that epoch of `earlier`.
    bool IsOrdered(pipe_t earlier, uint32_t epoch, pipe_t later) const {
        return epoch <= clocks_[later][earlier] || (earlier == PIPE_S && later == PIPE_S);
    }

    void Set(const Site& site, HardEvent event, int32_t id);
    void Wait(const Site& site, HardEvent event, int32_t id);
    void Barrier(const Site& site, pipe_t pipe);

    // The effect of a flag that is set and awaited at once, or of a barrier if the two pipes are one.
    void Order(pipe_t earlier, pipe_t later);

    void DrainAll();

    // Counts one more time that the line was reached.
    bool IsIgnored(const Site& site);
    void RequireNoFlagSet() const;

private:
    using Clock = std::array<uint32_t, kPipes>;

    struct Flag {
        Site setBy;
        Clock clock;
    };

    Clock EndEpoch(pipe_t pipe);
    void Learn(pipe_t pipe, const Clock& clock);
    std::optional<Flag>& FlagOf(const Site& site, HardEvent event, int32_t id);

    const char* ignored_;
    timing::Recorder* recorder_;
    uint64_t timesReached_ = 0;
    Clock epochs_;
    std::array<Clock, kPipes> clocks_{};
    std::optional<Flag> flags_[kEvents][kEventIds];
};

}  // namespace ascendstep::aicore
