#include "runs.h"

namespace ascendstep::aicore {
namespace {

uint64_t LowBits(uint64_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

void LoadMask(Core& core, const Site& site, const Mask& mask, uint32_t lanes) {
    if (mask.isBits || core.mask.isCounter) {
        core.mask.low = mask.low;
        core.mask.high = mask.high;
        return;
    }
    RequireRange(site, "mask", mask.low, 0, lanes, "a repeat spans 256 bytes: use more repeats, or the count form");
    core.mask.low = LowBits(mask.low);
    core.mask.high = LowBits(mask.low > 64 ? mask.low - 64 : 0);
}

}  // namespace

void LoadMaskRegister(const Site& site, const Mask& mask, uint32_t elementBytes) {
    LoadMask(Core::Current(), site, mask, std::min(kRepeatBytes / elementBytes, kMaxLanes));
}

Repeats::Repeats(Core& core, const Site& site, const Lanes& call, uint32_t elementBytes, uint32_t maxRepeats)
    : lanes(kRepeatBytes / elementBytes), isDense(call.isCount && call.setsMask) {
    if (call.setsMask && !call.isCount) LoadMask(core, site, call.mask, lanes);
    if (isDense || core.mask.isCounter) {
        elements = isDense ? call.number : core.mask.low;
        RequireRange(site, "count", elements, 0, INT32_MAX, "check how the count is computed");
        RequireRange(site, "count", isDense ? 0 : elements, 0, kUbBytes, "set the count with SetVectorMask");
        count = DivideUp(elements, lanes);
        if (isDense) core.mask = {};
    } else {
        count = call.isCount ? 1 : call.number;
        RequireRange(site, "repeat count", count, 0, maxRepeats, "split the call, or use the count form");
        elements = count * lanes;
        mask[0] = core.mask.low;
        mask[1] = core.mask.high;
    }
    core.NoteRepeats(count, lanes);
}

OperandLayout OperandLayout::Of(const char* name, const Operand& operand) {
    return {name, operand.place, static_cast<uint32_t>(operand.bytes * kByteBits), operand.blockStride * kBlockBits,
            operand.repeatStride * kBlockBits};
}

OperandLayout OperandLayout::Packed(const char* name, const Local& place, uint32_t bits, uint32_t lanes) {
    return {name, place, bits, kBlockBits, uint64_t{bits} * lanes};
}

std::vector<Run> FindRuns(const Repeats& repeats, const OperandLayouts& layouts) {
    std::vector<Run> runs;
    ForEachRun(repeats, layouts, [&](const Run& run) { runs.push_back(run); });
    return runs;
}

void TouchRuns(Instruction& instruction, Mode mode, const OperandLayouts& layouts, size_t index,
               const std::vector<Run>& runs) {
    const OperandLayout& layout = layouts[index];
    if (!runs.empty()) instruction.RequireAligned(layout.name, layout.place.address);
    for (const Run& run : runs) {
        const uint64_t begin = run.offsets[index] / kByteBits;
        const uint64_t end = DivideUp(run.offsets[index] + run.count * layout.bits, kByteBits);
        instruction.Touch(mode, layout.name, layout.place, begin, end - begin);
    }
}

}  // namespace ascendstep::aicore
