// Turns a count, or a mask with repeats and strides, into runs of elements that are consecutive in every operand.
#pragma once

#include <array>
#include <vector>

#include "ascendstep/ascendc/lanes.h"
#include "instruction.h"

namespace ascendstep::aicore {

inline constexpr uint32_t kRepeatBytes = AscendC::ONE_REPEAT_BYTE_SIZE;
inline constexpr uint32_t kMaxRepeats = AscendC::MAX_REPEAT_TIMES;
inline constexpr uint32_t kMaxLanes = 128;
inline constexpr uint32_t kMaxOperands = 4;
inline constexpr uint64_t kBlockBits = kBlockBytes * kByteBits;

// The lanes that are on, in each repeat.
struct Repeats {
    // Loads the core's mask register as the call would.
    Repeats(Core& core, const Site& site, const Lanes& call, uint32_t elementBytes, uint32_t maxRepeats = kMaxRepeats);

    bool IsOn(uint64_t repeat, uint32_t lane) const {
        return (mask[lane / 64] >> lane % 64 & 1) && repeat * lanes + lane < elements;
    }
    void IgnoreMask() { mask[0] = mask[1] = ~uint64_t{0}; }

    // Calls visit(repeat, lane, count) for each span of lanes that are on. No span crosses a multiple of `longest`,
    // which is a power of two.
    template <typename Visit>
    void ForEachSpan(uint32_t longest, Visit visit) const {
        for (uint64_t repeat = 0; repeat < count; ++repeat) {
            const uint32_t end = std::min<uint64_t>(lanes, elements - repeat * lanes);
            for (uint32_t lane = 0; lane < end;) {
                const uint64_t off = ~(mask[lane / 64] >> lane % 64);
                const uint32_t on = off ? __builtin_ctzll(off) : 64;
                const uint32_t length = std::min({on, end - lane, longest - (lane & (longest - 1))});
                if (length) visit(repeat, lane, length);
                lane += std::max(length, 1u);
            }
        }
    }

    uint32_t lanes;
    bool isDense;  // The count form, which ignores strides.
    uint64_t count;
    uint64_t elements;
    uint64_t mask[2] = {~uint64_t{0}, ~uint64_t{0}};
    uint64_t rows = 1;  // How often all of that is done. Only a Copy in counter mode has more than one.
};

// An operand's layout. All is in bits, because Compare writes and Select reads one bit for each lane.
struct OperandLayout {
    static OperandLayout Of(const char* name, const Operand& operand);
    // Elements of `bits` bits, with no gaps.
    static OperandLayout Packed(const char* name, const Local& place, uint32_t bits, uint32_t lanes);

    uint64_t Offset(uint64_t repeat, uint32_t lane) const {
        return repeat * repeatStride + lane * bits / kBlockBits * blockStride + lane * bits % kBlockBits;
    }

    Range BitsAt(uint64_t offset, uint64_t count) const {
        const uint64_t begin = place.address * kByteBits + offset;
        return {begin, begin + count * bits};
    }

    bool HasGaps() const { return blockStride != kBlockBits; }

    const char* name;
    Local place;
    uint32_t bits;
    uint64_t blockStride;
    uint64_t repeatStride;
    uint64_t rowStride = 0;
};

// A vector that allocates nothing.
class OperandLayouts {
public:
    OperandLayouts(std::initializer_list<OperandLayout> layouts) {
        for (const OperandLayout& layout : layouts) push_back(layout);
    }

    void push_back(const OperandLayout& layout) { layouts_[size_++] = layout; }
    const OperandLayout& operator[](size_t index) const { return layouts_[index]; }
    const OperandLayout& back() const { return layouts_[size_ - 1]; }
    size_t size() const { return size_; }

private:
    OperandLayout layouts_[kMaxOperands];
    size_t size_ = 0;
};

struct Run {
    uint64_t count;
    std::array<uint64_t, kMaxOperands> offsets;
};

// Calls visit(run) for each run, made as long as it can be.
template <typename Visit>
void ForEachRun(const Repeats& repeats, const OperandLayouts& layouts, Visit visit) {
    if (repeats.elements == 0) return;
    if (repeats.isDense) return visit(Run{repeats.elements, {}});
    bool hasGaps = false;
    for (size_t i = 0; i < layouts.size(); ++i) hasGaps |= layouts[i].HasGaps();
    const uint32_t longest = hasGaps ? repeats.lanes / AscendC::DEFAULT_BLK_NUM : repeats.lanes;
    Run run{};
    uint64_t row = 0;
    const auto addSpan = [&](uint64_t repeat, uint32_t lane, uint32_t count) {
        const auto offsetIn = [&](const OperandLayout& layout) {
            return row * layout.rowStride +
                   (hasGaps ? layout.Offset(repeat, lane) : repeat * layout.repeatStride + lane * layout.bits);
        };
        bool continues = run.count > 0;
        for (size_t i = 0; continues && i < layouts.size(); ++i) {
            continues = run.offsets[i] + run.count * layouts[i].bits == offsetIn(layouts[i]);
        }
        if (continues) {
            run.count += count;
            return;
        }
        if (run.count > 0) visit(run);
        run.count = count;
        for (size_t i = 0; i < layouts.size(); ++i) run.offsets[i] = offsetIn(layouts[i]);
    };
    for (; row < repeats.rows; ++row) repeats.ForEachSpan(longest, addSpan);
    if (run.count > 0) visit(run);
}

std::vector<Run> FindRuns(const Repeats& repeats, const OperandLayouts& layouts);

// Checks the alignment and the bounds of one layout, and adds its bytes to the instruction.
void TouchRuns(Instruction& instruction, Mode mode, const OperandLayouts& layouts, size_t index,
               const std::vector<Run>& runs);

}  // namespace ascendstep::aicore
