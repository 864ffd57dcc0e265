#include <algorithm>

#include "elementwise/splitter.h"
#include "multi_mp_sgd_update_def.h"
#include "tiling/multi_mp_sgd_update_tiling.h"

ge::graphStatus ascendstep::multi_mp_sgd_update::Tile(gert::TilingContext* context) {
    auto* tiling = context->GetTilingData<AscendstepMultiMpSgdUpdateTiling>();
    if (tiling == nullptr) return ge::GRAPH_FAILED;
    const Attributes attributes(*context);
    *tiling = {};
    tiling->hasMomentum = attributes.hasMomentum;
    tiling->momentum = attributes.momentum;
    tiling->rescaleGrad = attributes.rescaleGrad;
    tiling->clipGradient = attributes.clipGradient;

    const uint32_t bits = KeyByDtype(*context);
    const uint32_t streamBits = bits + 32 + (attributes.hasMomentum ? 32 : 0);
    const uint32_t widened = bits == 32 ? 0 : 1;
    if (SplitList(*context, kWeights, {streamBits, 1 + widened}, tiling->split) != ge::GRAPH_SUCCESS) {
        return ge::GRAPH_FAILED;
    }

    const auto tensors = static_cast<size_t>(tiling->split.tensors);
    if (attributes.lrs->GetSize() != tensors || attributes.wds->GetSize() != tensors) return ge::GRAPH_FAILED;
    std::copy_n(attributes.lrs->GetData(), tensors, tiling->lrs);
    std::copy_n(attributes.wds->GetData(), tensors, tiling->wds);
    return ge::GRAPH_SUCCESS;
}
