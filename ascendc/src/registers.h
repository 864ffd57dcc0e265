// What a vector core remembers from one call to the next.
#pragma once

#include <array>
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
    std::optional<uint64_t> padValue;
    int64_t cycleReads = 0;
    std::array<uint16_t, 4> merged{};  // How many records the last MrgSort took from each list.
    Site lastScalar{"the start",
                    {"the kernel", 0}};  // It locates a fault in scalar code, which has no line of its own.
};

}  // namespace ascendstep::aicore
