#include "dropout_do_mask_def.h"
#include "elementwise/splitter.h"

ge::graphStatus ascendstep::dropout_do_mask::Tile(gert::TilingContext& context, DropoutDoMaskTiling& tiling) {
    const uint32_t bits = KeyByDtype(context);
    const uint32_t widened = bits == 32 ? 0 : 1;
    Footprint footprint{bits + 1, widened};
    footprint.buffers = 3;
    return SplitWork(context, InputElements(context, kX), footprint, tiling.split);
}
