// Finds stores through raw pointers, which no call announces, by comparing global memory with a copy of it. The copy
// follows every announced write, so what differs was stored by the core whose turn it is.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "range_map.h"

namespace ascendstep::aicore {

struct Core;

class RawStores {
public:
    void Watch(const Range& range);

    // Checks the core's raw stores to the cache lines of this range, as if they were calls of SetValue.
    void Check(Core& core, const Range& range);
    void NoteAnnouncedWrite(const Range& range);
    void NoteFlushOfAll() { mayBeFlushed_ = true; }
    void EndTurn(Core& core);

private:
    template <typename Visit>
    void ForEachCopy(const Range& range, Visit visit);
    void CheckStore(Core& core, const Range& words, const Range& changed);

    // By address.
    std::map<uint64_t, std::vector<uint8_t>> copies_;
    RangeSet watched_;
    // What reports call the stores. A Site only points to its text.
    std::set<std::string> calls_;
    uint64_t watchedBytes_ = 0;
    uint64_t comparedBytes_ = 0;
    bool hasFound_ = false;
    // When in its turn a core made a store is not known, so a flush of the whole cache may have come after it.
    bool mayBeFlushed_ = false;
};

}  // namespace ascendstep::aicore
