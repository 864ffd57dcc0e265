// A value for every address, stored once for each stretch of equal values.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "range.h"

namespace ascendstep::aicore {

template <typename Value>
class RangeMap {
public:
    explicit RangeMap(const Value& everywhere = {}) : from_{{0, everywhere}} {}

    // Calls visit(part, value) for each stretch in the range.
    template <typename Visit>
    void ForEach(const Range& range, Visit visit) const {
        auto stretch = std::prev(from_.upper_bound(range.begin));
        for (uint64_t begin = range.begin; begin < range.end;) {
            const Value& value = stretch->second;
            const uint64_t end = ++stretch == from_.end() ? range.end : std::min(stretch->first, range.end);
            visit(Range{begin, end}, value);
            begin = end;
        }
    }

    // Calls change(value) for each stretch in the range.
    template <typename Change>
    void Update(const Range& range, Change change) {
        if (range.begin >= range.end) return;
        const auto first = Split(range.begin);
        const auto last = Split(range.end);
        for (auto stretch = first; stretch != last;) {
            change(stretch->second);
            stretch = JoinWithPrevious(stretch);
        }
        JoinWithPrevious(last);
    }

private:
    using Iterator = typename std::map<uint64_t, Value>::iterator;

    Iterator Split(uint64_t address) {
        const auto next = from_.upper_bound(address);
        const auto holder = std::prev(next);
        return holder->first == address ? holder : from_.emplace_hint(next, address, holder->second);
    }

    // Returns the stretch that follows.
    Iterator JoinWithPrevious(Iterator stretch) {
        const bool same = stretch != from_.begin() && std::prev(stretch)->second == stretch->second;
        return same ? from_.erase(stretch) : std::next(stretch);
    }

    std::map<uint64_t, Value> from_;
};

// A set of addresses.
class RangeSet {
public:
    explicit RangeSet(bool full = false) : members_(full) {}

    void Assign(const Range& range, bool member) {
        if (!Any(range, !member)) return;
        members_.Update(range, [member](bool& value) { value = member; });
    }

    bool Any(const Range& range, bool member = true) const {
        bool found = false;
        members_.ForEach(range, [&](const Range&, bool value) { found |= value == member; });
        return found;
    }

    template <typename Visit>
    void ForEach(const Range& range, Visit visit, bool member = true) const {
        members_.ForEach(range, [&](const Range& part, bool value) {
            if (value == member) visit(part);
        });
    }

private:
    RangeMap<bool> members_;
};

}  // namespace ascendstep::aicore
