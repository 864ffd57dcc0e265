#include "elementwise/splitter.h"
#include "multi_norm_def.h"

ge::graphStatus ascendstep::multi_norm::Tile(gert::TilingContext& context, MultiNormTiling& tiling) {
    const uint32_t bits = KeyByDtype(context);
    Footprint footprint{bits, bits == 32 ? 0U : 1U};
    footprint.ownVectors = 1;
    footprint.ownBytes = kReductionBytes + kScalarWriterBytes;
    // The last bits of a sum depend on the number of cores, so this starts all that have their minimum of elements.
    footprint.effort = 12;
    if (SplitList(context, kTensors, footprint, tiling.split) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    return LetCoresMeet(context, context.GetBlockDim() * 2 * sizeof(float));
}
