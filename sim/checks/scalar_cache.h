// Each core's cache for GetValue and SetValue on global memory. Nothing keeps it coherent with copies or with other
// cores, and it writes whole lines back, at any time up to a flush or the kernel's end.
#pragma once

#include <map>
#include <set>

#include "history.h"

namespace ascendstep::aicore {

inline constexpr uint64_t kLineBytes = 64;

inline uint64_t LineOf(uint64_t address) { return address / kLineBytes * kLineBytes; }

class ScalarCaches {
public:
    // Checks an access to global memory, by any pipe, against every core's cache. A repeat stores what another core
    // has stored there, which loses nothing if this core repeats all that the other wrote to the line.
    void Check(const Range& range, const Access& access, const History& history, const Pipes& pipes,
               bool isRepeat = false);

    void Flush(uint32_t core, uint32_t phase, uint64_t address);
    void FlushAll(uint32_t core, uint32_t phase);
    // Any line may be written back while other cores have their turns.
    void EndTurn(uint32_t core);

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
    void UseOwnCache(const Range& range, const Access& access, const History& history, const Pipes& pipes,
                     bool isRepeat);
    void CheckRepeats(Lines::iterator entry);
    Lines::iterator Evict(Lines::iterator entry, uint32_t phase);

    Lines lines_;
    // The lines in which the running core has repeated a store.
    std::set<uint64_t> repeated_;
    // A flush does not undo a race: another core's write may have landed while the line was cached.
    std::map<uint64_t, Access> writtenBack_;
};

}  // namespace ascendstep::aicore
