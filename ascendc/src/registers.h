// What a vector core remembers from one call to the next.
#pragma once

#include <optional>

#include "ascendstep/ascendc/base.h"
#include "ascendstep/ascendc/instructions.h"

namespace ascendstep::aicore {

struct MaskRegister {
    bool isCounter = false;  // If so, `low` is a number of elements.
    uint64_t low = ~uint64_t{0};
    uint64_t high = ~uint64_t{0};
};

struct AtomicMode {
    Site setBy;
    Op op;
    Type type;
};

struct Registers {
    MaskRegister mask;
    std::optional<AtomicMode> atomic;
    std::optional<half> deqScale;
    std::optional<uint64_t> accumulator;  // The bits of the last count-form ReduceSum, if they are defined.
};

}  // namespace ascendstep::aicore
