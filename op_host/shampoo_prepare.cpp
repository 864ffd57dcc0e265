#include "matrix/matrix_plan.h"
#include "shampoo_prepare_def.h"
#include "step/tile_step.h"
#include "tiling/shampoo_prepare_tiling.h"

ge::graphStatus ascendstep::shampoo_prepare::Tile(gert::TilingContext* context) {
    auto* tiling = context->GetTilingData<AscendstepShampooPrepareTiling>();
    size_t* workspaces = context->GetWorkspaceSizes(1);
    if (tiling == nullptr || workspaces == nullptr) return ge::GRAPH_FAILED;
    const Attributes attributes(*context);
    *tiling = {};
    tiling->tensors = ListLength(*context, kStepSizes);
    tiling->initialRefreshes = std::max<int64_t>(attributes.initialRefreshes, 1);
    tiling->refreshEvery = attributes.refreshEvery;
    tiling->controls = ControlsIn(attributes);
    tiling->adam = attributes.adam;
    tiling->maximize = attributes.maximize;
    tiling->normEps = attributes.normEps;
    tiling->largestNorm = attributes.largestNorm;

    constexpr int64_t kTensorsPerCore = 8;
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const int64_t cores = std::clamp<int64_t>(Pieces(tiling->tensors, kTensorsPerCore), 1, platform.GetCoreNumAiv());
    workspaces[0] = 0;
    return context->SetBlockDim(static_cast<uint32_t>(cores));
}
