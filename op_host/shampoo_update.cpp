#include "elementwise/splitter.h"
#include "matrix/shampoo_shapes.h"
#include "shampoo_update_def.h"

ge::graphStatus ascendstep::shampoo_update::Tile(gert::TilingContext& context, ShampooUpdateTiling& tiling) {
    KeyByDtype(context);

    ShampooShapes& shapes = tiling.shapes;
    if (!ReadShapes(context, kGrads, kLeftRoots, kRightRoots, tiling.blockSize, shapes)) return ge::GRAPH_FAILED;

    // Blocks share the workspace in waves of about this size, which L2 holds.
    constexpr int64_t kWaveFloats = 8 << 20;
    int64_t allFloats = 0, mostFloats = 0;
    for (int64_t i = 0; i < shapes.tensors; ++i) {
        // No block needs more than the tensor's first. BlockPlan in the kernel says what these floats hold.
        const int64_t rows = std::min(shapes.rows[i], shapes.blockSize);
        const int64_t columns = std::min(shapes.columns[i], shapes.blockSize);
        const int64_t tasks = Pieces(rows, kTileSide) * Pieces(columns, kTileSide);
        const bool isLeftFull = shapes.leftIsFull[i], isRightFull = shapes.rightIsFull[i];
        int64_t floats = isLeftFull && isRightFull && columns > kTileSide ? AlignedFloats(rows * columns) : 0;
        if (tiling.graft && tasks > 1) {
            floats += (isLeftFull || isRightFull ? AlignedFloats(rows * columns) : 0) + AlignedFloats(2 * tasks);
        }
        allFloats += floats * Pieces(shapes.rows[i], shapes.blockSize) * Pieces(shapes.columns[i], shapes.blockSize);
        mostFloats = std::max(mostFloats, floats);
    }
    tiling.waveFloats = std::min(allFloats, std::max(mostFloats, kWaveFloats));

    MatrixNeeds needs = NeedsOf(shapes);
    needs.floatsPerWorker = std::min(needs.side, kTileSide) * std::min(needs.side, kTileSide);
    needs.sharedFloats = tiling.waveFloats;
    if (PlanProducts(context, needs, tiling.matrix) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    return tiling.waveFloats > 0 ? StartCoresTogether(context) : ge::GRAPH_SUCCESS;
}
