#include "elementwise/multiples_size.h"
#include "multi_compact_adam_w_def.h"
#include "step/tile_step.h"

ge::graphStatus ascendstep::multi_compact_adam_w::Tile(gert::TilingContext& context, MultiCompactAdamWTiling& tiling) {
    const uint32_t weightBits = KeyByDtype(context);
    const uint32_t gradBits = tiling.gradsInFloat32 ? 32 : weightBits;
    // Two moments, and three streams with a number for each group.
    constexpr uint32_t kMomentBits = 2 * 8 + 3;
    const bool hasResiduals = weightBits == 16;
    Footprint footprint{weightBits + gradBits + kMomentBits + (hasResiduals ? 8 : 0), hasResiduals ? 4U : 3U};
    footprint.ownBytes = kMultiplesBytes;
    return SplitStep(context, footprint, tiling.split);
}
