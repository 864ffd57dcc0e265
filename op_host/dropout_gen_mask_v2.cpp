#include "dropout_gen_mask_v2_def.h"
#include "elementwise/splitter.h"
#include "tiling/dropout_gen_mask_v2_tiling.h"

ge::graphStatus ascendstep::dropout_gen_mask_v2::Tile(gert::TilingContext* context) {
    auto* tiling = context->GetTilingData<AscendstepDropoutGenMaskV2Tiling>();
    if (tiling == nullptr) return ge::GRAPH_FAILED;
    const Attributes attributes(*context);
    tiling->seed = static_cast<uint64_t>(attributes.seed);
    tiling->offset = static_cast<uint64_t>(attributes.offset);
    tiling->randomBits = static_cast<uint32_t>(attributes.randomBits);
    tiling->keepFrom = static_cast<uint32_t>(attributes.keepFrom);

    context->SetTilingKey(0);
    // A counter gives four bits. Scratch holds its four words and the Philox unit's four vectors.
    const int64_t counters = 2 * InputElements(*context, kOut);
    Footprint footprint{4, 4 + 4};
    footprint.effort = 16;
    return SplitWork(*context, counters, footprint, tiling->split);
}
