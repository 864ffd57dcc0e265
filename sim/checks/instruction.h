// The one way in which anything touches memory: name the pipe, list the bytes read and written, then Issue.
#pragma once

#include <vector>

#include "core.h"
#include "touched.h"

namespace ascendstep::aicore {

class Instruction {
public:
    Instruction(Core& core, const Site& site, pipe_t pipe);
    Instruction(const Instruction&) = delete;
    // What it writes to global memory must be there by now.
    ~Instruction();

    // Each checks the bounds of `bytes` bytes, `offset` bytes into the operand, and returns their addresses.
    Range Touch(Mode mode, const char* name, const Local& tensor, uint64_t offset, uint64_t bytes);
    Range Touch(Mode mode, const char* name, const Global& tensor, uint64_t offset, uint64_t bytes);

    void RequireAligned(const char* name, uint64_t address, uint64_t unit = kBlockBytes) const;

    // For a copy, which can go on past the end of a global allocation by leaving out what is not reachable.
    void AllowOverrun() { mayOverrun_ = true; }
    Range Reachable(const Range& global) const;

    // Gives the values of a write to global memory, so that a race in which two cores agree can be told from others.
    void WillStore(const Range& global, const void* values) { stores_.push_back({global, values}); }

    // All that was touched is checked for races before any of it is recorded, so that an instruction that works in
    // place does not race with itself.
    void Check();
    void Record();
    void Issue() {
        Check();
        Record();
    }

private:
    void Add(const Touched& touched);
    Access AccessFor(const Touched& touched) const;
    History& HistoryFor(const Touched& touched) const;
    void OnRace(const Touched& touched, const Range& part, const Access& earlier);
    bool LeavesUnchanged(const Range& global) const;
    void RequireProgress(const Touched& touched);

    Core& core_;
    const Site& site_;
    const pipe_t pipe_;
    std::vector<Touched> touched_;
    std::vector<std::pair<Range, const void*>> stores_;
    // What this instruction stores just as another core has.
    std::vector<Range> repeats_;
    bool mayOverrun_ = false;
    uint64_t reachableEnd_ = UINT64_MAX;
};

// Tiling data and lists are never written, so only their bounds matter. A launcher may keep them in its own memory.
void RequireReadable(const Site& site, const void* pointer, uint64_t bytes);

// Only device `cpu` has tensors that are shorter than a repeat.
inline void RequireWholeRepeat(const Site&, const Local&) {}

}  // namespace ascendstep::aicore
