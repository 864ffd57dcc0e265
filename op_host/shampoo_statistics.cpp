#include "matrix/shampoo_shapes.h"
#include "shampoo_statistics_def.h"

ge::graphStatus ascendstep::shampoo_statistics::Tile(gert::TilingContext& context, ShampooStatisticsTiling& tiling) {
    if (!ReadShapes(context, kGrads, kLefts, kRights, tiling.blockSize, tiling.shapes)) return ge::GRAPH_FAILED;
    return PlanProducts(context, NeedsOf(tiling.shapes), tiling.matrix);
}
