// One vector core, for the length of one kernel.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "buffers.h"
#include "grid.h"
#include "registers.h"
#include "timing/recorder.h"

namespace ascendstep::aicore {

struct Core : Registers {
    // While it lives, it is the calling thread's current core.
    Core(Grid& owner, uint32_t number);
    Core(const Core&) = delete;
    ~Core();

    static Core& Current();
    static bool IsRunning();

    // Checks what can only be known once other cores may run.
    void EndTurn();
    void RequireNothingLeftOver() const;
    void RequireDefined(const Site& site, const char* name, const Local& tensor, const Range& bytes) const {
        RequireDefinedBits(site, name, tensor, BitsOfBytes(bytes));
    }
    void RequireDefinedBits(const Site& site, const char* name, const Local& tensor, const Range& used) const;

    // Follows undefined bytes of `tensor` into global memory, where they have been copied to `target`.
    void NoteStore(const Site& site, const Local& tensor, const Range& bytes, uint64_t target);

    // Calls visit(part) for each part of a global range that is workspace which this launch has not written, or
    // garbage that it stored.
    template <typename Visit>
    void ForEachUnwritten(const Range& global, Visit visit) const {
        grid.history.ForEachUnwritten(global.Within(grid.Workspace()), visit);
        grid.outputs.ForEachGarbage(global, visit);
    }

    uint8_t* At(uint64_t address) const { return ub + address; }
    bool Bit(uint64_t bit) const { return ub[bit / kByteBits] >> bit % kByteBits & 1; }

    // Copies bytes of the Unified Buffer, and with them whether they are defined.
    void Move(uint64_t target, const Range& source);

    // Select may overwrite the last 8 KiB of the Unified Buffer, so nothing there outlasts one or is copied during one.
    void NoteSelect(const Site& site);
    void NoteUse(const Site& site, Mode mode, pipe_t pipe, const Range& bytes);

    // These two tell the cost model, if the launch is profiled.
    void NoteTiling(const Site& site, uint64_t bytes) {
        if (recorder) recorder->ReadTiling(site, bytes);
    }
    void NoteRepeats(uint64_t count, uint32_t lanes) {
        if (recorder) recorder->ExpectRepeats(count, lanes);
    }

    Grid& grid;
    const uint32_t index;
    uint8_t* const ub;
    // Null unless the launch is profiled.
    const std::unique_ptr<timing::Recorder> recorder;
    Pipes pipes;
    Buffers buffers{pipes, 0, kBlockBytes};
    History history;
    // Addressed in bits, since Compare's results are.
    RangeSet undefined{true};
    // For telling a loop that polls global memory.
    std::set<uint64_t> recentAddresses;
    uint32_t repeatedReads = 0;

private:
    Access select_;          // The last one.
    RangeSet lostToSelect_;  // In bits.
};

}  // namespace ascendstep::aicore
