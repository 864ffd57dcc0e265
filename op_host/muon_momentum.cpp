#include "muon_momentum_def.h"
#include "step/tile_step.h"

ge::graphStatus ascendstep::muon_momentum::Tile(gert::TilingContext& context, MuonMomentumTiling& tiling) {
    const uint32_t bits = KeyByDtype(context);
    return SplitStep(context, Footprint{bits + 32, bits == 32 ? 0U : 1U}, tiling.split);
}
