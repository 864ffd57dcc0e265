#include "matrix/matrix_plan.h"
#include "shampoo_prepare_def.h"

ge::graphStatus ascendstep::shampoo_prepare::Tile(gert::TilingContext& context, ShampooPrepareTiling& tiling) {
    size_t* workspaces = context.GetWorkspaceSizes(1);
    if (workspaces == nullptr) return ge::GRAPH_FAILED;
    tiling.tensors = ListLength(context, kStepSizes);
    tiling.initialRefreshes = std::max<int64_t>(tiling.initialRefreshes, 1);

    constexpr int64_t kTensorsPerCore = 8;
    const platform_ascendc::PlatformAscendC platform(context.GetPlatformInfo());
    const int64_t cores = std::clamp<int64_t>(Pieces(tiling.tensors, kTensorsPerCore), 1, platform.GetCoreNumAiv());
    workspaces[0] = 0;
    return context.SetBlockDim(static_cast<uint32_t>(cores));
}
