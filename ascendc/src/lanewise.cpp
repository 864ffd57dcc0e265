#include "lanewise.h"

namespace ascendstep::aicore {
namespace {

[[gnu::always_inline]] inline void ComputeRun(Core& core, const Lanewise& call, const Run& run) {
    const Range dst = BitsOfRun(call.streams, 0, run);
    Stretch stretch{core.At(dst.begin / kByteBits), {}, call.scalar, run.count, call.option};
    for (size_t index = 1; index < call.streams.size(); ++index) {
        const Range src = BitsOfRun(call.streams, index, run);
        const uint8_t* data = core.At(src.begin / kByteBits);
        // The loops are vectorised, and so right in place only for equal widths.
        if (dst.Overlaps(src) && dst.Size() != src.Size()) {
            thread_local std::vector<uint8_t> copies[kMaxStreams];
            copies[index].assign(data, static_cast<const uint8_t*>(core.At(DivideUp(src.end, kByteBits))));
            data = copies[index].data();
        }
        const bool isBits = call.streams[index].bits == 1;
        stretch.src[isBits ? 2 : index - 1] = data;
        if (isBits) stretch.option = src.begin % kByteBits;
    }
    call.loop(stretch);
}

// A block stride of 0 in the second source is how a kernel broadcasts.
bool BroadcastsBlocks(const Streams& streams) {
    return streams.size() == 3 && streams[2].blockStride == 0 && !streams[0].HasGaps() && !streams[1].HasGaps();
}

// One loop over a repeat is much faster than eight over its blocks.
void ComputeBroadcast(Core& core, const Repeats& repeats, const Lanewise& call) {
    const Streams& streams = call.streams;
    alignas(64) uint8_t blocks[kRepeatBytes];
    repeats.ForEachSpan(repeats.lanes, [&](uint64_t repeat, uint32_t lane, uint32_t count) {
        const auto at = [&](size_t index, uint32_t first) {
            return core.At(streams[index].place.address + streams[index].Offset(repeat, first) / kByteBits);
        };
        const uint8_t* const block = at(2, 0);
        for (uint32_t byte = 0; byte < kRepeatBytes; byte += kBlockBytes)
            std::memcpy(blocks + byte, block, kBlockBytes);
        call.loop({at(0, lane), {at(1, lane), blocks + lane * streams[2].bits / kByteBits}, call.scalar, count});
    });
}

}  // namespace

void Execute(Core& core, const Site& site, const Repeats& repeats, const Lanewise& call) {
    if constexpr (kChecked) {
        CheckLanewise(core, site, repeats, call);
    } else if (!repeats.isDense) {
        for (size_t i = 0; i < call.streams.size(); ++i) RequireWholeRepeat(site, call.streams[i].place);
        if (BroadcastsBlocks(call.streams)) return ComputeBroadcast(core, repeats, call);
    }
    ForEachRun(repeats, call.streams, [&](const Run& run) {
        if constexpr (kChecked) TrackUndefined(core, call, run);
        ComputeRun(core, call, run);
    });
}

}  // namespace ascendstep::aicore
