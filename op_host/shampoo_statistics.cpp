#include "matrix/shampoo_shapes.h"
#include "shampoo_statistics_def.h"

ge::graphStatus ascendstep::shampoo_statistics::Tile(gert::TilingContext* context) {
    auto* tiling = context->GetTilingData<AscendstepShampooStatisticsTiling>();
    if (tiling == nullptr) return ge::GRAPH_FAILED;
    const Attributes attributes(*context);
    *tiling = {};
    tiling->hasSkip = attributes.hasSkip;
    if (!ReadShapes(*context, kGrads, kLefts, kRights, attributes.blockSize, tiling->shapes)) return ge::GRAPH_FAILED;
    return PlanProducts(*context, NeedsOf(tiling->shapes), tiling->matrix);
}
