#include "apply_adam_w_def.h"
#include "elementwise/splitter.h"
#include "tiling/apply_adam_w_tiling.h"

ge::graphStatus ascendstep::apply_adam_w::Tile(gert::TilingContext* context) {
    auto* tiling = context->GetTilingData<AscendstepApplyAdamWTiling>();
    if (tiling == nullptr) return ge::GRAPH_FAILED;
    const Attributes attributes(*context);
    tiling->amsgrad = attributes.amsgrad;
    tiling->maximize = attributes.maximize;

    const uint32_t bits = KeyByDtype(*context);
    const uint32_t streams = attributes.amsgrad ? 5 : 4;
    const uint32_t widened = bits == 32 ? 0 : streams;
    Footprint footprint{streams * bits, 1 + widened};
    // Half the bytes and seven more casts make the arithmetic as long as the copies.
    if (widened != 0) footprint.buffers = 3;
    return SplitWork(*context, InputElements(*context, kVar), footprint, tiling->split);
}
