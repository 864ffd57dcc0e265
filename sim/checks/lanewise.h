// Runs a vector instruction in which lane i of the result depends only on lane i of each source.
#pragma once

#include "arithmetic.h"
#include "lanes.h"

namespace ascendstep::aicore {

struct Lanewise {
    Loop loop;
    Streams streams;  // The destination, then the sources. A source of single bits is Select's, and comes last.
    uint64_t scalar = 0;
    uint8_t option = 0;
    bool readsDst = false;
    std::optional<Op> bitwise{};  // And, Or or Not, in which even a bit of the result depends only on that bit.
};

void Execute(Core& core, const Site& site, const Repeats& repeats, const Lanewise& call);

}  // namespace ascendstep::aicore
