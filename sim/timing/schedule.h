// Gives times to a Recording: each step starts as soon as its pipe, its flags and the scalar pipe's issue allow.
#pragma once

#include "timing/parameters.h"
#include "timing/recording.h"

namespace ascendstep::aicore::timing {

struct Span {
    uint32_t core;
    uint32_t line;
    double begin;
    double end;
};

// All in cycles, from the launch's start.
struct Timeline {
    // When the last core ends. Results may then still be in L2.
    double end = 0;
    // With the wait for HBM to take those too, which a launch that is repeated cannot avoid.
    double total = 0;
    double launch = 0;
    // Summed over the cores.
    std::array<double, kAccounts> pipeBusy{};
    double idle = 0;  // In SyncAll, or finished before the last core.
    std::vector<double> lineBusy;
    double hbmBytes = 0;
    std::vector<Span> spans;
};

// Keeps the spans of the first `tracedCores` cores.
Timeline Schedule(const Recording& recording, const Fitted& fitted, uint32_t tracedCores = 0);

}  // namespace ascendstep::aicore::timing
