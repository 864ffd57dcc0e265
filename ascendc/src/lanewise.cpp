#include "lanewise.h"

namespace ascendstep::aicore {
namespace {

[[gnu::always_inline]] inline void ComputeRun(Core& core, const Lanewise& call, const Run& run) {
    const Range dst = BitsOfRun(call.layouts, 0, run);
    Stretch stretch{core.At(dst.begin / kByteBits), {}, call.scalar, run.count, call.option};
    for (size_t index = 1; index < call.layouts.size(); ++index) {
        const Range src = BitsOfRun(call.layouts, index, run);
        const uint8_t* data = core.At(src.begin / kByteBits);
        // The loops are vectorised, and so right in place only for equal widths.
        if (dst.Overlaps(src) && dst.Size() != src.Size()) {
            thread_local std::vector<uint8_t> copies[kMaxOperands];
            copies[index].assign(data, static_cast<const uint8_t*>(core.At(DivideUp(src.end, kByteBits))));
            data = copies[index].data();
        }
        const bool isBits = call.layouts[index].bits == 1;
        stretch.src[isBits ? 2 : index - 1] = data;
        if (isBits) stretch.option = src.begin % kByteBits;
    }
    call.loop(stretch);
}

// A block stride of 0 in the second source is how a kernel broadcasts.
bool BroadcastsBlocks(const OperandLayouts& layouts) {
    return layouts.size() == 3 && layouts[2].blockStride == 0 && !layouts[0].HasGaps() && !layouts[1].HasGaps();
}

// One loop over a repeat is much faster than eight over its blocks.
void ComputeBroadcast(Core& core, const Repeats& repeats, const Lanewise& call) {
    const OperandLayouts& layouts = call.layouts;
    alignas(64) uint8_t blocks[kRepeatBytes];
    repeats.ForEachSpan(repeats.lanes, [&](uint64_t repeat, uint32_t lane, uint32_t count) {
        const auto at = [&](size_t index, uint32_t first) {
            return core.At(layouts[index].place.address + layouts[index].Offset(repeat, first) / kByteBits);
        };
        const uint8_t* const block = at(2, 0);
        for (uint32_t byte = 0; byte < kRepeatBytes; byte += kBlockBytes)
            std::memcpy(blocks + byte, block, kBlockBytes);
        call.loop({at(0, lane), {at(1, lane), blocks + lane * layouts[2].bits / kByteBits}, call.scalar, count});
    });
}

}  // namespace

void Execute(Core& core, const Site& site, const Repeats& repeats, const Lanewise& call) {
    if constexpr (kChecked) {
        CheckLanewise(core, site, repeats, call);
    } else if (!repeats.isDense) {
        for (size_t i = 0; i < call.layouts.size(); ++i) RequireWholeRepeat(site, call.layouts[i].place);
        if (BroadcastsBlocks(call.layouts)) return ComputeBroadcast(core, repeats, call);
    }
    ForEachRun(repeats, call.layouts, [&](const Run& run) {
        if constexpr (kChecked) TrackUndefined(core, call, run);
        ComputeRun(core, call, run);
    });
}

}  // namespace ascendstep::aicore
