#include "elementwise/splitter.h"
#include "matrix/shampoo_shapes.h"
#include "shampoo_update_def.h"

ge::graphStatus ascendstep::shampoo_update::Tile(gert::TilingContext& context, ShampooUpdateTiling& tiling) {
    KeyByDtype(context);

    ShampooShapes& shapes = tiling.shapes;
    if (!ReadShapes(context, kGrads, kLeftRoots, kRightRoots, tiling.blockSize, shapes)) return ge::GRAPH_FAILED;

    int64_t mostTasks = 0;
    for (int64_t i = 0; i < shapes.tensors; ++i) {
        const int64_t rows = std::min(shapes.rows[i], shapes.blockSize);
        const int64_t columns = std::min(shapes.columns[i], shapes.blockSize);
        const int64_t blocks = Pieces(shapes.rows[i], shapes.blockSize) * Pieces(shapes.columns[i], shapes.blockSize);
        mostTasks += blocks * Pieces(rows, kTaskRows) * Pieces(columns, kTaskColumns);
        if (!shapes.leftIsFull[i] && !shapes.rightIsFull[i]) continue;
        const int64_t width = shapes.rightIsFull[i] ? columns : std::min(columns, kTaskColumns);
        const int64_t floats = shapes.columns[i] == 1 ? rows : std::min(rows, kTaskRows) * width;
        tiling.productFloats = std::max(tiling.productFloats, floats);
    }

    MatrixNeeds needs = NeedsOf(shapes);
    needs.floatsPerWorker = 2 * tiling.productFloats;
    // Two norms for each task.
    needs.sharedFloats = tiling.graft ? 2 * mostTasks : 0;
    if (PlanProducts(context, needs, tiling.matrix) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    return tiling.graft ? StartCoresTogether(context) : ge::GRAPH_SUCCESS;
}
