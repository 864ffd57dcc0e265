#include "lanes.h"

namespace ascendstep::aicore {
namespace {

using LaneBits = std::bitset<kMaxLanes>;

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

void Append(std::vector<Run>& runs, const Streams& streams, const Run& run) {
    bool continues = !runs.empty();
    for (size_t i = 0; continues && i < streams.size(); ++i) {
        continues = runs.back().offsets[i] + runs.back().count * streams[i].bits == run.offsets[i];
    }
    if (continues) {
        runs.back().count += run.count;
    } else {
        runs.push_back(run);
    }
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
        mask.set();
        if (isDense) core.mask = {};
    } else {
        count = call.isCount ? 1 : call.number;
        RequireRange(site, "repeat count", count, 0, maxRepeats, "split the call, or use the count form");
        elements = count * lanes;
        mask = LaneBits(core.mask.high) << 64 | LaneBits(core.mask.low);
    }
    if (core.recorder) core.recorder->ExpectRepeats(count, lanes);
}

Stream Stream::Of(const char* name, const Operand& operand) {
    return {name, operand.place, static_cast<uint32_t>(operand.bytes * kByteBits), operand.blockStride * kBlockBits,
            operand.repeatStride * kBlockBits};
}

Stream Stream::Packed(const char* name, const Local& place, uint32_t bits, uint32_t lanes) {
    return {name, place, bits, kBlockBits, uint64_t{bits} * lanes};
}

std::vector<Run> FindRuns(const Repeats& repeats, const Streams& streams) {
    if (repeats.elements == 0) return {};
    if (repeats.isDense) return {Run{repeats.elements, {}}};
    const uint32_t blockLanes = repeats.lanes / AscendC::DEFAULT_BLK_NUM;
    std::vector<Run> runs;
    for (uint64_t repeat = 0; repeat < repeats.count; ++repeat) {
        for (uint32_t lane = 0; lane < repeats.lanes; ++lane) {
            if (!repeats.IsOn(repeat, lane)) continue;
            Run run{1, {}};
            for (size_t i = 0; i < streams.size(); ++i) run.offsets[i] = streams[i].Offset(repeat, lane);
            for (; (lane + 1) % blockLanes != 0 && repeats.IsOn(repeat, lane + 1); ++lane) ++run.count;
            Append(runs, streams, run);
        }
    }
    return runs;
}

void TouchRuns(Instruction& instruction, Mode mode, const Streams& streams, size_t index,
               const std::vector<Run>& runs) {
    const Stream& stream = streams[index];
    if (!runs.empty()) instruction.RequireAligned(stream.name, stream.place.address);
    for (const Run& run : runs) {
        const uint64_t begin = run.offsets[index] / kByteBits;
        const uint64_t end = DivideUp(run.offsets[index] + run.count * stream.bits, kByteBits);
        instruction.Touch(mode, stream.name, stream.place, begin, end - begin);
    }
}

}  // namespace ascendstep::aicore
