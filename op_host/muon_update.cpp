#include "elementwise/splitter.h"
#include "matrix/matrix_plan.h"
#include "muon_update_def.h"

ge::graphStatus ascendstep::muon_update::Tile(gert::TilingContext& context, MuonUpdateTiling& tiling) {
    KeyByDtype(context);
    MuonShapes& shapes = tiling.shapes;
    shapes.tensors = ListLength(context, kGrads);
    if (shapes.tensors > kMaxListLength) return ge::GRAPH_FAILED;

    MatrixNeeds needs;
    int64_t elements = 0, allHalves = 0, mostHalves = 0;
    for (int64_t i = 0; i < shapes.tensors; ++i) {
        const gert::Shape& shape = ItemShape(context, kGrads, i);
        shapes.counts[i] = 0;
        if (shape.GetShapeSize() == 0) continue;
        const size_t rank = shape.GetDimNum();
        const bool isStack = tiling.stacked && rank > 2;
        const int64_t rows = rank == 0 ? 1 : shape.GetDim(isStack ? rank - 2 : 0);
        const int64_t columns = isStack ? shape.GetDim(rank - 1) : shape.GetShapeSize() / rows;
        shapes.counts[i] = shape.GetShapeSize() / (rows * columns);
        shapes.rows[i] = static_cast<int32_t>(rows);
        shapes.columns[i] = static_cast<int32_t>(columns);

        const MuonRoom room = MuonRoomFor(rows, columns);
        elements += shape.GetShapeSize();
        allHalves += shapes.counts[i] * room.all;
        mostHalves = std::max(mostHalves, room.all);
        needs.side = std::max({needs.side, rows, columns});
    }

    // Matrices share the workspace in waves. One of this size gives each core several tiles in every stage.
    constexpr int64_t kWaveHalvesPerCore = 4 << 20;
    constexpr int64_t kElementsPerCore = 16384;
    const int64_t cores = platform_ascendc::PlatformAscendC(context.GetPlatformInfo()).GetCoreNumAic();
    tiling.waveHalves = std::min(allHalves, std::max(mostHalves, cores * kWaveHalvesPerCore));
    needs.dtype = matmul_tiling::DataType::DT_FLOAT16;
    needs.matrixCores = Pieces(elements, kElementsPerCore);
    needs.sharedFloats = tiling.waveHalves / 2;
    if (PlanProducts(context, needs, tiling.matrix) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    return StartCoresTogether(context);
}
