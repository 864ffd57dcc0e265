#include "multi_sgd_def.h"
#include "step/tile_step.h"
#include "tiling/multi_sgd_tiling.h"

ge::graphStatus ascendstep::multi_sgd::Tile(gert::TilingContext* context) {
    auto* tiling = context->GetTilingData<AscendstepMultiSgdTiling>();
    if (tiling == nullptr) return ge::GRAPH_FAILED;
    const Attributes attributes(*context);
    tiling->hasMomentum = attributes.hasMomentum;
    tiling->momentum = attributes.momentum;
    tiling->oneMinusDampening = attributes.oneMinusDampening;
    tiling->nesterov = attributes.nesterov;
    return TileStep(*context, attributes, attributes.hasMomentum ? 1 : 0, 1, tiling->step);
}
