// The tiling that kernels on the matrix unit have in common.
#pragma once

#include <algorithm>

#include "matrix/matrix_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/tiling_api.h"

namespace ascendstep {

struct MatrixNeeds {
    // More workers than this would have too little to do.
    int64_t workers = 1;
    // The longest side of any product, and the furthest that an operand's rows lie apart.
    int64_t side = 1;
    int64_t pitch = 1;
    int64_t floatsPerWorker = 0;
    int64_t sharedFloats = 0;
};

inline int64_t Pieces(int64_t length, int64_t piece) { return length == 0 ? 0 : (length - 1) / piece + 1; }

// Also sets the context's block count and workspace.
inline ge::graphStatus PlanProducts(gert::TilingContext& context, const MatrixNeeds& needs, MatrixTiling& tiling) {
    using matmul_tiling::CubeFormat;
    using matmul_tiling::DataType;
    using matmul_tiling::TPosition;
    // Each worker's part of the workspace starts on a 512 B boundary, where copies are fastest.
    constexpr int64_t kAlignedFloats = 128;
    constexpr int64_t kMatrixStep = 16;

    const platform_ascendc::PlatformAscendC platform(context.GetPlatformInfo());
    size_t* workspaces = context.GetWorkspaceSizes(1);
    if (workspaces == nullptr || platform.GetCoreNumAic() == 0) return ge::GRAPH_FAILED;

    // One Matmul object serves every shape up to the one that it was tiled for.
    const auto side = static_cast<int32_t>(Pieces(std::min(needs.side, kProductSide), kMatrixStep) * kMatrixStep);
    matmul_tiling::MatmulApiTiling cube(platform);
    cube.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT, true);
    cube.SetBType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT, true);
    cube.SetCType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
    cube.SetShape(side, side, side);
    cube.SetOrgShape(side, side, side);
    // The default is for the MDL template. A Matmul without a configuration is the normal one.
    cube.SetMatmulConfigParams(0);
    if (cube.GetTiling(tiling.cube) == -1) return ge::GRAPH_FAILED;

    tiling.workers = std::clamp<int64_t>(needs.workers, 1, platform.GetCoreNumAiv());
    tiling.stagingFloats = needs.pitch > kMaxOperandPitch ? kStagingFloats : 0;
    tiling.floatsPerWorker = tiling.stagingFloats + Pieces(needs.floatsPerWorker, kAlignedFloats) * kAlignedFloats;
    const int64_t floats = tiling.workers * tiling.floatsPerWorker + needs.sharedFloats;
    workspaces[0] = platform.GetLibApiWorkSpaceSize() + static_cast<size_t>(floats) * sizeof(float);
    // A block is a matrix core with its vector cores.
    return context.SetBlockDim(std::min(static_cast<uint32_t>(tiling.workers), platform.GetCoreNumAic()));
}

inline int64_t ListLength(const gert::TilingContext& context, size_t list) {
    const auto* instances = context.GetIrInputInstanceInfo(list);
    return instances == nullptr ? 0 : static_cast<int64_t>(instances->GetInstanceNum());
}

inline const gert::Shape& ItemShape(const gert::TilingContext& context, size_t list, int64_t index) {
    return context.GetDynamicInputShape(list, static_cast<size_t>(index))->GetStorageShape();
}

}  // namespace ascendstep
