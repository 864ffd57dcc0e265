// sim/checks/instruction.h with no checks: it only works out addresses.
#pragma once

#include "core.h"

namespace ascendstep::aicore {

class Instruction {
public:
    Instruction(Core&, const Site&, pipe_t) {}

    template <typename Place>
    Range Touch(Mode, const char*, const Place& tensor, uint64_t offset, uint64_t bytes) {
        return {tensor.address + offset, tensor.address + offset + bytes};
    }

    void RequireAligned(const char*, uint64_t, uint64_t = kBlockBytes) const {}
    void AllowOverrun() {}
    Range Reachable(const Range& global) const { return global; }
    void WillStore(const Range&, const void*) {}
    void Check() {}
    void Record() {}
    void Issue() {}
};

inline void RequireReadable(const Site&, const void*, uint64_t) {}

// The simulator cannot find this mistake, since its tiles are long.
inline void RequireWholeRepeat(const Site& site, const Local& tensor) {
    if (tensor.lease != kShortTileLease) return;
    Fail(rule::kMisuse, site, {"works on whole repeats, and on device cpu this tile is shorter than one"},
         {"use the pipeline's RunInGroups in place of Run"});
}

}  // namespace ascendstep::aicore
