#include "dropout_gen_mask_v2_def.h"
#include "elementwise/splitter.h"

ge::graphStatus ascendstep::dropout_gen_mask_v2::Tile(gert::TilingContext& context, DropoutGenMaskV2Tiling& tiling) {
    // The split counts Philox counters, of four bits each.
    // Scratch holds a counter's four words and the Philox unit's four vectors.
    const int64_t counters = 2 * InputElements(context, kOut);
    Footprint footprint{4, 4 + 4};
    footprint.effort = 16;
    return SplitWork(context, counters, footprint, tiling.split);
}
