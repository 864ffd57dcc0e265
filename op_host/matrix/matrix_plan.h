// The tiling that kernels on the matrix unit have in common.
#pragma once

#include <algorithm>

#include "matrix/matrix_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/tiling_api.h"

namespace ascendstep {

struct MatrixNeeds {
    // More matrix cores than this would have too little to do.
    int64_t matrixCores = 1;
    // Of the factors.
    matmul_tiling::DataType dtype = matmul_tiling::DataType::DT_FLOAT;
    // The longest side of any result.
    int64_t side = 1;
    int64_t floatsPerWorker = 0;
    int64_t sharedFloats = 0;
};

inline int64_t Pieces(int64_t length, int64_t piece) { return length == 0 ? 0 : (length - 1) / piece + 1; }
inline int64_t AlignedFloats(int64_t floats) { return Pieces(floats, kAlignedFloats) * kAlignedFloats; }

// One Matmul object serves every shape up to the one that it was tiled for.
inline bool TileMatmul(const platform_ascendc::PlatformAscendC& platform, matmul_tiling::DataType dtype,
                       TCubeTiling& tiling) {
    using matmul_tiling::CubeFormat;
    using matmul_tiling::DataType;
    using matmul_tiling::TPosition;
    matmul_tiling::MatmulApiTiling cube(platform);
    cube.SetAType(TPosition::GM, CubeFormat::ND, dtype, true);
    cube.SetBType(TPosition::GM, CubeFormat::ND, dtype, true);
    cube.SetCType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
    cube.SetShape(kTileSide, kTileSide, kMaxProductDepth);
    cube.SetOrgShape(kTileSide, kTileSide, kMaxProductDepth);
    cube.SetFixSplit(128, 256, -1);
    if (cube.GetTiling(tiling) == -1) return false;

    // The vendor's best for a large product, which its search does not find: two buffers of each kind fill L1 and L0B.
    tiling.baseK = dtype == DataType::DT_FLOAT ? 32 : 64;
    tiling.stepM = tiling.stepN = 1;
    tiling.stepKa = 8;
    tiling.stepKb = 4;
    tiling.depthA1 = 2 * tiling.stepKa;
    tiling.depthB1 = 2 * tiling.stepKb;
    tiling.dbL0A = tiling.dbL0B = 2;
    tiling.shareL1Size = 512 * 1024;
    tiling.shareL0CSize = 128 * 1024;
    return true;
}

struct MatrixLaunch {
    // A block is a matrix core with its vector cores. There are none if the tiling failed.
    uint32_t blocks;
    size_t workspaceBytes;
};

inline MatrixLaunch TileProducts(const platform_ascendc::PlatformAscendC& platform, const MatrixNeeds& needs,
                                 MatrixTiling& tiling) {
    if (platform.GetCoreNumAic() == 0 || !TileMatmul(platform, needs.dtype, tiling.cube)) return {0, 0};
    const int64_t blocks = std::clamp<int64_t>(needs.matrixCores, 1, platform.GetCoreNumAic());
    tiling.workers = blocks * (platform.GetCoreNumAiv() / platform.GetCoreNumAic());
    const int64_t side = std::min(needs.side, kTileSide);
    tiling.sumFloats = AlignedFloats(side * side);
    tiling.floatsPerWorker = tiling.sumFloats + AlignedFloats(needs.floatsPerWorker);
    const auto floats = static_cast<size_t>(tiling.workers * tiling.floatsPerWorker + needs.sharedFloats);
    return {static_cast<uint32_t>(blocks), platform.GetLibApiWorkSpaceSize() + floats * sizeof(float)};
}

// Also sets the context's block count and workspace.
inline ge::graphStatus PlanProducts(gert::TilingContext& context, const MatrixNeeds& needs, MatrixTiling& tiling) {
    const MatrixLaunch launch =
        TileProducts(platform_ascendc::PlatformAscendC(context.GetPlatformInfo()), needs, tiling);
    size_t* workspaces = context.GetWorkspaceSizes(1);
    if (workspaces == nullptr || launch.blocks == 0) return ge::GRAPH_FAILED;
    workspaces[0] = launch.workspaceBytes;
    return context.SetBlockDim(launch.blocks);
}

inline int64_t ListLength(const gert::TilingContext& context, size_t list) {
    const auto* instances = context.GetIrInputInstanceInfo(list);
    return instances == nullptr ? 0 : static_cast<int64_t>(instances->GetInstanceNum());
}

inline const gert::Shape& ItemShape(const gert::TilingContext& context, size_t list, int64_t index) {
    return context.GetDynamicInputShape(list, static_cast<size_t>(index))->GetStorageShape();
}

}  // namespace ascendstep
