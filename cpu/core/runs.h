// Turns a count, or a mask with repeats and strides, into runs of elements that are consecutive in every operand.
#pragma once

#include <algorithm>

#include "core.h"

namespace ascendstep::aicore {

class Runs {
public:
    // Loads the mask register as the call would.
    Runs(const Lanes& call, uint32_t elementBytes);

    // Where a lane of a repeat lies in an operand.
    uint8_t* At(const Operand& operand, uint64_t repeat, uint64_t lane) const {
        const uint64_t byte = lane * operand.bytes;
        if (isDense_) return BytesAt(operand.place) + repeat * lanes * operand.bytes + byte;
        const uint64_t blocks = repeat * operand.repeatStride + byte / kBlockBytes * operand.blockStride;
        return BytesAt(operand.place) + blocks * kBlockBytes + byte % kBlockBytes;
    }

    // Calls visit(repeat, lane, count). Null operands are skipped.
    template <typename Visit>
    void ForEach(std::initializer_list<const Operand*> operands, Visit visit) const {
        if (isDense_) return elements ? visit(0, 0, elements) : void();
        const bool hasGaps = std::any_of(operands.begin(), operands.end(),
                                         [](const Operand* operand) { return operand && operand->blockStride != 1; });
        const uint32_t longest = hasGaps ? lanes / AscendC::DEFAULT_BLK_NUM : lanes;
        for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
            const uint32_t end = std::min<uint64_t>(lanes, elements - repeat * lanes);
            for (uint32_t lane = 0; lane < end;) {
                const uint32_t count = std::min({OnFrom(lane), end - lane, longest - (lane & (longest - 1))});
                if (count) visit(repeat, lane, count);
                lane += std::max(count, 1u);
            }
        }
    }

    void IgnoreMask() { mask_[0] = mask_[1] = ~uint64_t{0}; }

    const uint32_t lanes;
    uint64_t repeats;
    uint64_t elements;

private:
    // How many lanes in a row are on, within one word of the mask.
    uint32_t OnFrom(uint32_t lane) const {
        const uint64_t off = ~(mask_[lane / 64] >> lane % 64);
        return off ? __builtin_ctzll(off) : 64;
    }

    const bool isDense_;
    uint64_t mask_[2] = {~uint64_t{0}, ~uint64_t{0}};
};

}  // namespace ascendstep::aicore
