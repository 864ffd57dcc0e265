// Runs a vector instruction in which lane i of the result depends only on lane i of each source.
#pragma once

#include "arithmetic.h"
#include "runs.h"

namespace ascendstep::aicore {

struct Lanewise {
    Loop loop;
    OperandLayouts layouts;  // The destination, then the sources. A source of single bits is Select's, and comes last.
    uint64_t scalar = 0;
    uint8_t option = 0;
    bool readsDst = false;
    std::optional<Op> bitwise{};  // And, Or or Not, in which even a bit of the result depends only on that bit.
};

inline Range BitsOfRun(const OperandLayouts& layouts, size_t index, const Run& run) {
    return layouts[index].BitsAt(run.offsets[index], run.count);
}

void Execute(Core& core, const Site& site, const Repeats& repeats, const Lanewise& call);

// Only the simulator defines these two. The first checks and records the call's accesses. The second marks which bits
// of a run's result will be undefined.
void CheckLanewise(Core& core, const Site& site, const Repeats& repeats, const Lanewise& call);
void TrackUndefined(Core& core, const Lanewise& call, const Run& run);

}  // namespace ascendstep::aicore
