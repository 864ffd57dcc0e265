#include "dropout_do_mask_def.h"
#include "elementwise/splitter.h"
#include "tiling/dropout_do_mask_tiling.h"

ge::graphStatus ascendstep::dropout_do_mask::Tile(gert::TilingContext* context) {
    auto* tiling = context->GetTilingData<AscendstepDropoutDoMaskTiling>();
    if (tiling == nullptr) return ge::GRAPH_FAILED;
    const Attributes attributes(*context);
    tiling->scale = attributes.scale;
    tiling->keepAll = attributes.keepAll;
    tiling->dropAll = attributes.dropAll;

    const uint32_t bits = KeyByDtype(*context);
    const uint32_t widened = bits == 32 ? 0 : 1;
    Footprint footprint{bits + 1, widened};
    footprint.buffers = 3;
    return SplitWork(*context, InputElements(*context, kX), footprint, tiling->split);
}
