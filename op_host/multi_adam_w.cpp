#include "multi_adam_w_def.h"
#include "step/tile_step.h"
#include "tiling/multi_adam_w_tiling.h"

ge::graphStatus ascendstep::multi_adam_w::Tile(gert::TilingContext* context) {
    auto* tiling = context->GetTilingData<AscendstepMultiAdamWTiling>();
    if (tiling == nullptr) return ge::GRAPH_FAILED;
    const Attributes attributes(*context);
    tiling->beta1 = attributes.beta1;
    tiling->beta2 = attributes.beta2;
    tiling->oneMinusBeta1 = attributes.oneMinusBeta1;
    tiling->oneMinusBeta2 = attributes.oneMinusBeta2;
    tiling->eps = attributes.eps;
    tiling->amsgrad = attributes.amsgrad;
    return TileStep(*context, attributes, attributes.amsgrad ? 3 : 2, 1, tiling->step);
}
