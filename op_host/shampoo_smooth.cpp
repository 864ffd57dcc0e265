#include "elementwise/splitter.h"
#include "shampoo_smooth_def.h"
#include "tiling/shampoo_smooth_tiling.h"

ge::graphStatus ascendstep::shampoo_smooth::Tile(gert::TilingContext* context) {
    auto* tiling = context->GetTilingData<AscendstepShampooSmoothTiling>();
    if (tiling == nullptr) return ge::GRAPH_FAILED;
    const Attributes attributes(*context);
    *tiling = {};
    tiling->hasSquares = attributes.hasSquares;
    tiling->hasSkip = attributes.hasSkip;

    const uint32_t bits = KeyByDtype(*context);
    const uint32_t squared = attributes.hasSquares ? 1 : 0;
    const Footprint footprint{bits + 32 + 32 * squared, squared + (bits == 32 ? 0 : 1)};
    return SplitList(*context, kGrads, footprint, tiling->split);
}
