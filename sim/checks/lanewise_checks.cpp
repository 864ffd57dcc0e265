// The checks of a lanewise call: its accesses, its overlaps, and which bits of its result are defined.
#include "lanewise.h"

namespace ascendstep::aicore {
namespace {

// The vector unit works upward, so a result may overwrite only those parts of a source that have been read.
// The vendor's own kernels narrow in place, and widen from the upper half of a buffer into all of it.
bool IsSafeOverlap(const Range& dst, const Range& src) {
    if (dst.Size() == src.Size()) return dst.begin == src.begin;
    return dst.Size() < src.Size() ? dst.begin <= src.begin : dst.end <= src.end;
}

void RequireNoPartialOverlap(const Site& site, const OperandLayouts& layouts, size_t source,
                             const std::vector<Run>& runs) {
    if (layouts[0].place.buffer != layouts[source].place.buffer) return;
    if (runs.size() == 1 && runs[0].count == 1) return;  // A lone element is read before its result exists.
    // With both repeat strides zero, each repeat builds on the one before, which the chip allows.
    const bool accumulates = layouts[0].repeatStride == 0 && layouts[source].repeatStride == 0;
    std::optional<RangeSet> written;
    if (runs.size() > 1 && !accumulates) written.emplace();
    for (const Run& run : runs) {
        const Range dst = BitsOfRun(layouts, 0, run);
        const Range src = BitsOfRun(layouts, source, run);
        if ((dst.Overlaps(src) && !IsSafeOverlap(dst, src)) || (written && written->Any(src))) {
            Report(Severity::kWrong, PartialOverlap(site, layouts[source].name));
            return;
        }
        if (written) written->Assign(dst, true);
    }
}

bool IsSelect(const OperandLayouts& layouts) { return layouts.size() > 1 && layouts.back().bits == 1; }

// The bits of a run whose result will be undefined, counted from its start.
// A defined 0 settles an And, and a defined 1 an Or.
std::vector<Range> UndefinedBitwise(const Core& core, const Lanewise& call, const Run& run) {
    std::vector<Range> result;
    for (size_t index = 1; index < call.layouts.size(); ++index) {
        const Range own = BitsOfRun(call.layouts, index, run);
        const uint64_t other = BitsOfRun(call.layouts, call.layouts.size() - index, run).begin;
        core.undefined.ForEach(own, [&](const Range& bits) {
            Range open{bits.begin - own.begin, bits.end - own.begin};
            const auto settle = [&](const Range& defined) {
                for (uint64_t bit = defined.begin; bit < defined.end; ++bit) {
                    if (core.Bit(bit) != (call.bitwise == Op::kOr)) continue;
                    if (open.begin < bit - other) result.push_back({open.begin, bit - other});
                    open.begin = bit - other + 1;
                }
            };
            core.undefined.ForEach({other + open.begin, other + open.end}, settle, false);
            result.push_back(open);
        });
    }
    return result;
}

// The same for a call that works on whole lanes. What Select does not pick does not count.
std::vector<Range> UndefinedLanewise(const Core& core, const Lanewise& call, const Run& run) {
    const OperandLayouts& layouts = call.layouts;
    const size_t last = layouts.size() - 1;
    std::vector<Range> lanes;
    for (size_t index = call.readsDst ? 0 : 1; index <= last; ++index) {
        const Range all = BitsOfRun(layouts, index, run);
        core.undefined.ForEach(all, [&](const Range& bits) {
            const uint32_t width = layouts[index].bits;
            const Range part{(bits.begin - all.begin) / width, DivideUp(bits.end - all.begin, width)};
            if (!IsSelect(layouts) || index == last) return lanes.push_back(part);
            const uint64_t firstBit = BitsOfRun(layouts, last, run).begin;
            for (uint64_t lane = part.begin; lane < part.end; ++lane) {
                const size_t picked = core.Bit(firstBit + lane) ? 1 : 2;
                if (picked == index) lanes.push_back({lane, lane + 1});
            }
        });
    }
    for (Range& part : lanes) part = {part.begin * layouts[0].bits, part.end * layouts[0].bits};
    return lanes;
}

}  // namespace

void CheckLanewise(Core& core, const Site& site, const Repeats& repeats, const Lanewise& call) {
    const OperandLayouts& layouts = call.layouts;
    const std::vector<Run> runs = FindRuns(repeats, layouts);
    Instruction instruction(core, site, PIPE_V);
    for (size_t index = 1; index < layouts.size(); ++index) TouchRuns(instruction, Mode::kRead, layouts, index, runs);
    TouchRuns(instruction, Mode::kWrite, layouts, 0, runs);
    for (size_t index = 1; index < layouts.size(); ++index) RequireNoPartialOverlap(site, layouts, index, runs);
    instruction.Issue();
}

void TrackUndefined(Core& core, const Lanewise& call, const Run& run) {
    const std::vector<Range> undefined = (call.bitwise ? UndefinedBitwise : UndefinedLanewise)(core, call, run);
    const Range dst = BitsOfRun(call.layouts, 0, run);
    core.undefined.Assign(dst, false);
    for (const Range& bits : undefined) core.undefined.Assign({dst.begin + bits.begin, dst.begin + bits.end}, true);
}

}  // namespace ascendstep::aicore
