// One vector core, for the length of one kernel.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "ascendstep/ascendc/instructions.h"
#include "buffers.h"
#include "grid.h"
#include "timing/recorder.h"

namespace ascendstep::aicore {

inline constexpr uint64_t kByteBits = 8;

constexpr Range BitsOfBytes(const Range& bytes) { return {bytes.begin * kByteBits, bytes.end * kByteBits}; }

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

struct Core {
    // While it lives, it is the calling thread's current core.
    Core(Grid& owner, uint32_t number);
    Core(const Core&) = delete;
    ~Core();

    static Core& Current();

    void RequireNothingLeftOver() const;
    void RequireDefined(const Site& site, const char* name, const Local& tensor, const Range& bytes) const {
        RequireDefinedBits(site, name, tensor, BitsOfBytes(bytes));
    }
    void RequireDefinedBits(const Site& site, const char* name, const Local& tensor, const Range& used) const;

    bool Bit(uint64_t bit) const { return ub[bit / kByteBits] >> bit % kByteBits & 1; }

    // Copies bytes of the Unified Buffer, and with them whether they are defined.
    void Move(uint64_t target, const Range& source);

    // Select may overwrite the last 8 KiB of the Unified Buffer, so nothing there outlasts one or is copied during one.
    void NoteSelect(const Site& site);
    void NoteUse(const Site& site, Mode mode, pipe_t pipe, const Range& bytes);

    Grid& grid;
    const uint32_t index;
    uint8_t* const ub;
    // Null unless the launch is profiled.
    const std::unique_ptr<timing::Recorder> recorder;
    Pipes pipes;
    Buffers buffers{pipes};
    History history;
    // Addressed in bits, since Compare's results are.
    RangeSet undefined{true};
    MaskRegister mask;
    std::optional<AtomicMode> atomic;
    std::optional<half> deqScale;
    std::optional<uint64_t> accumulator;  // The bits of the last count-form ReduceSum, if they are defined.
    // For telling a loop that polls global memory.
    std::set<uint64_t> recentAddresses;
    uint32_t repeatedReads = 0;

private:
    Access select_;          // The last one.
    RangeSet lostToSelect_;  // In bits.
};

}  // namespace ascendstep::aicore
