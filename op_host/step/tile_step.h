// The tiling that the multi-tensor optimizers share. `Attributes` is an operator's generated struct.
#pragma once

#include "elementwise/splitter.h"
#include "step/step_tiling.h"

namespace ascendstep {

template <typename Attributes>
GivenControls ControlsIn(const Attributes& attributes) {
    return {attributes.hasSums, attributes.hasGradScale, attributes.hasFoundInf, attributes.maxGradNorm};
}

// `stateLists` counts the float32 lists that the rule updates, and `ruleScratch` its scratch vectors (two at most).
template <typename Attributes>
ge::graphStatus TileStep(gert::TilingContext& context, const Attributes& attributes, uint32_t stateLists,
                         uint32_t ruleScratch, StepTiling& tiling) {
    tiling.controls = ControlsIn(attributes);
    tiling.maximize = attributes.maximize;
    tiling.weightDecay = attributes.weightDecay;

    const uint32_t bits = KeyByDtype(context);
    // The widened gradient and the rule reuse the three vectors of TakeChangedWeights.
    Footprint footprint =
        bits == 32 ? Footprint{32 * (2 + stateLists), ruleScratch} : Footprint{2 * bits + 32 * (1 + stateLists), 3};
    footprint.ownBytes = kScalarWriterBytes;
    constexpr size_t kWeights = 0;
    if (SplitList(context, kWeights, footprint, tiling.split) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    return LetCoresMeet(context, 0);
}

}  // namespace ascendstep
