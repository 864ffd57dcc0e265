// The tiling that the multi-tensor optimizers share.
#pragma once

#include "elementwise/splitter.h"

namespace ascendstep {

// For any kernel that uses a StepWalk.
inline ge::graphStatus SplitStep(gert::TilingContext& context, Footprint footprint, ListSplit& split) {
    footprint.ownBytes += kScalarWriterBytes;
    constexpr size_t kWeights = 0;
    if (SplitList(context, kWeights, footprint, split) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    return LetCoresMeet(context, 0);
}

// `stateLists` counts the float32 lists that the rule updates, and `ruleScratch` its scratch vectors (two at most).
template <typename Tiling>
ge::graphStatus TileStep(gert::TilingContext& context, uint32_t stateLists, uint32_t ruleScratch, Tiling& tiling) {
    const uint32_t bits = KeyByDtype(context);
    const uint32_t gradBits = tiling.gradsInFloat32 ? 32 : bits;
    // The widened gradient and the rule reuse the three vectors of TakeChangedWeights.
    const Footprint footprint = bits == 32 ? Footprint{32 * (2 + stateLists), ruleScratch}
                                           : Footprint{bits + gradBits + 32 * (1 + stateLists), 3};
    return SplitStep(context, footprint, tiling.split);
}

}  // namespace ascendstep
