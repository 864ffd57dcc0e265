// The one way in which anything touches memory: name the pipe, list the bytes read and written, then Issue.
#pragma once

#include <vector>

#include "core.h"
#include "touched.h"

namespace ascendstep::aicore {

class Instruction {
public:
    Instruction(Core& core, const Site& site, pipe_t pipe);

    // Each checks the bounds of `bytes` bytes, `offset` bytes into the operand, and returns their addresses.
    Range Touch(Mode mode, const char* name, const Local& tensor, uint64_t offset, uint64_t bytes);
    Range Touch(Mode mode, const char* name, const Global& tensor, uint64_t offset, uint64_t bytes);

    void RequireAligned(const char* name, uint64_t address, uint64_t unit = kBlockBytes) const;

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
    void RequireProgress(const Touched& touched);

    Core& core_;
    const Site& site_;
    const pipe_t pipe_;
    std::vector<Touched> touched_;
};

// Tiling data and lists are never written, so only their bounds matter. A launcher may keep them in its own memory.
void RequireReadable(const Site& site, const void* pointer, uint64_t bytes);

// Only device `cpu` has tensors that are shorter than a repeat.
inline void RequireWholeRepeat(const Site&, const Local&) {}

}  // namespace ascendstep::aicore
