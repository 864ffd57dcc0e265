#include "apply_adam_w_def.h"
#include "elementwise/splitter.h"

ge::graphStatus ascendstep::apply_adam_w::Tile(gert::TilingContext& context, ApplyAdamWTiling& tiling) {
    const uint32_t bits = KeyByDtype(context);
    const uint32_t streams = tiling.amsgrad ? 5 : 4;
    const uint32_t widened = bits == 32 ? 0 : streams;
    Footprint footprint{streams * bits, 1 + widened};
    // Half the bytes and seven more casts make the arithmetic as long as the copies.
    if (widened != 0) footprint.buffers = 3;
    return SplitWork(context, InputElements(context, kVar), footprint, tiling.split);
}
