// Which copies reach HBM. A launch finds none of its inputs in L2.
#pragma once

#include "range_map.h"

namespace ascendstep::aicore::timing {

enum class L2Use : uint8_t {
    kMiss,    // Goes to HBM.
    kIfFits,  // Stays in L2 if all that the launch puts there fits.
    kHit,
};

class L2Cache {
public:
    explicit L2Cache(uint64_t capacity) : capacity_(capacity) {}

    // Cores are recorded one after another but run side by side, so `moment` stands in for time: the bytes that all
    // cores have put through L2, if each has got as far as this one.
    L2Use Read(const Range& range, uint64_t moment) {
        uint64_t recent = 0, known = 0;
        lastUse_.ForEach(range, [&](const Range& part, uint64_t then) {
            if (then == kNever) return;
            known += part.Size();
            if (std::max(then, moment) - std::min(then, moment) < capacity_) recent += part.Size();
        });
        Keep(range, moment);
        return 2 * recent > range.Size() ? L2Use::kHit : 2 * known > range.Size() ? L2Use::kIfFits : L2Use::kMiss;
    }

    L2Use Write(const Range& range, uint64_t moment) {
        Keep(range, moment);
        return L2Use::kIfFits;
    }

    bool ReachesHbm(L2Use use) const { return use == L2Use::kMiss || (use == L2Use::kIfFits && held_ > capacity_); }
    uint64_t Capacity() const { return capacity_; }
    uint64_t Held() const { return held_; }

private:
    static constexpr uint64_t kNever = UINT64_MAX;

    void Keep(const Range& range, uint64_t moment) {
        lastUse_.ForEach(range, [&](const Range& part, uint64_t then) { held_ += then == kNever ? part.Size() : 0; });
        lastUse_.Update(range, [&](uint64_t& then) { then = moment; });
    }

    uint64_t capacity_;
    uint64_t held_ = 0;
    RangeMap<uint64_t> lastUse_{kNever};
};

}  // namespace ascendstep::aicore::timing
