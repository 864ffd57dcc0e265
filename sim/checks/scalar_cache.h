// Each core's cache for GetValue and SetValue on global memory. Nothing keeps it coherent with copies or with other
// cores, and it writes whole lines back, at any time up to a flush or the kernel's end.
#pragma once

#include <map>

#include "history.h"

namespace ascendstep::aicore {

class ScalarCaches {
public:
    // Checks an access to global memory, by any pipe, against every core's cache.
    void Check(const Range& range, const Access& access, const History& history, const Pipes& pipes);

    void Flush(uint32_t core, uint32_t phase, uint64_t address);
    void FlushAll(uint32_t core, uint32_t phase);

private:
    // The masks have a bit for each byte.
    struct Line {
        uint64_t dirty = 0;
        uint64_t stale = 0;
        Access dirtiedBy;
        Access outdatedBy;
    };

    // By address, then core.
    using Lines = std::map<std::pair<uint64_t, uint32_t>, Line>;

    void CheckOtherCaches(const Range& range, const Access& access);
    void UseOwnCache(const Range& range, const Access& access, const History& history, const Pipes& pipes);
    Lines::iterator Evict(Lines::iterator entry, uint32_t phase);

    Lines lines_;
    // A flush does not undo a race: another core's write may have landed while the line was cached.
    std::map<uint64_t, Access> writtenBack_;
};

}  // namespace ascendstep::aicore
