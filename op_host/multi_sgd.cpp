#include "multi_sgd_def.h"
#include "step/tile_step.h"

ge::graphStatus ascendstep::multi_sgd::Tile(gert::TilingContext& context, MultiSgdTiling& tiling) {
    return TileStep(context, tiling.hasMomentum ? 1 : 0, 1, tiling);
}
