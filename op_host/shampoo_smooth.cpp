#include "elementwise/splitter.h"
#include "shampoo_smooth_def.h"

ge::graphStatus ascendstep::shampoo_smooth::Tile(gert::TilingContext& context, ShampooSmoothTiling& tiling) {
    const uint32_t bits = KeyByDtype(context);
    const uint32_t squared = tiling.hasSquares ? 1 : 0;
    const Footprint footprint{bits + 32 + 32 * squared, squared + (bits == 32 ? 0 : 1)};
    return SplitList(context, kGrads, footprint, tiling.split);
}
