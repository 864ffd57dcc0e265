#include <algorithm>

#include "elementwise/splitter.h"
#include "shampoo_smooth_def.h"
#include "tiling/shampoo_smooth_tiling.h"

ge::graphStatus ascendstep::shampoo_smooth::Tile(gert::TilingContext* context) {
    auto* tiling = context->GetTilingData<AscendstepShampooSmoothTiling>();
    if (tiling == nullptr) return ge::GRAPH_FAILED;
    const Attributes attributes(*context);
    *tiling = {};
    tiling->hasSquares = attributes.hasSquares;
    tiling->scale = attributes.scale;

    const uint32_t bits = KeyByDtype(*context);
    const uint32_t squared = attributes.hasSquares ? 1 : 0;
    const Footprint footprint{bits + 32 + 32 * squared, squared + (bits == 32 ? 0 : 1)};
    if (SplitList(*context, kGrads, footprint, tiling->split) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;

    const auto tensors = static_cast<size_t>(tiling->split.tensors);
    if (attributes.momenta->GetSize() != tensors || attributes.squareRates->GetSize() != tensors) {
        return ge::GRAPH_FAILED;
    }
    std::copy_n(attributes.momenta->GetData(), tensors, tiling->momenta);
    std::copy_n(attributes.squareRates->GetData(), tensors, tiling->squareRates);
    return ge::GRAPH_SUCCESS;
}
