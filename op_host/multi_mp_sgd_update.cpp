#include "elementwise/splitter.h"
#include "multi_mp_sgd_update_def.h"

ge::graphStatus ascendstep::multi_mp_sgd_update::Tile(gert::TilingContext& context, MultiMpSgdUpdateTiling& tiling) {
    const uint32_t bits = KeyByDtype(context);
    const uint32_t streamBits = bits + 32 + (tiling.hasMoms ? 32 : 0);
    const uint32_t widened = bits == 32 ? 0 : 1;
    return SplitList(context, kWeights, {streamBits, 1 + widened}, tiling.split);
}
