#include "multi_adam_w_def.h"
#include "step/tile_step.h"

ge::graphStatus ascendstep::multi_adam_w::Tile(gert::TilingContext& context, MultiAdamWTiling& tiling) {
    return TileStep(context, tiling.amsgrad ? 3 : 2, 1, tiling);
}
