// A vector core of device `cpu`, which is a thread. It has the members of sim/checks/core.h that ascendc/src uses, and
// those that only check are empty. A Local's address is the host's.
#pragma once

#include <memory>

#include "ascendstep/soc.h"
#include "buffers.h"
#include "registers.h"

namespace ascendstep::aicore {

// A thread does one thing at a time, so there is nothing to order.
class Pipes {
public:
    void Set(const Site&, HardEvent, int32_t) {}
    void Wait(const Site&, HardEvent, int32_t) {}
    void Barrier(const Site&, pipe_t) {}
    void Order(pipe_t, pipe_t) {}
};

// It stays empty.
struct RangeSet {
    void Assign(const Range&, bool) {}
    bool Any(const Range&) const { return false; }
};

struct Core : Registers {
    // Buffers start on a cache line, where the chip's start on a block.
    static constexpr uint64_t kLineBytes = 64;

    static Core& Current() {
        thread_local Core core;
        return core;
    }

    static bool IsRunning() { return true; }

    uint8_t* At(uint64_t address) const { return HostPointer(address); }
    bool Bit(uint64_t bit) const { return *At(bit / kByteBits) >> bit % kByteBits & 1; }
    void Move(uint64_t target, const Range& source) { std::memmove(At(target), At(source.begin), source.Size()); }

    void RequireDefined(const Site&, const char*, const Local&, const Range&) const {}
    void RequireDefinedBits(const Site&, const char*, const Local&, const Range&) const {}
    void NoteStore(const Site&, const Local&, const Range&, uint64_t) {}
    template <typename Visit>
    void ForEachUnwritten(const Range&, Visit) const {}
    void NoteSelect(const Site&) {}
    void NoteTiling(const Site&, uint64_t) {}
    void NoteRepeats(uint64_t, uint32_t) {}

    const std::unique_ptr<uint8_t[]> ub{new uint8_t[kRoutineMemory.end + kLineBytes]};
    Pipes pipes;
    Buffers buffers{pipes, DivideUp(reinterpret_cast<uintptr_t>(ub.get()), kLineBytes) * kLineBytes, kLineBytes};
    RangeSet undefined;
};

}  // namespace ascendstep::aicore
