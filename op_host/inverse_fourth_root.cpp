#include "inverse_fourth_root_def.h"
#include "matrix/matrix_plan.h"

ge::graphStatus ascendstep::inverse_fourth_root::Tile(gert::TilingContext& context, InverseFourthRootTiling& tiling) {
    tiling.tensors = ListLength(context, kStatistics);
    if (tiling.tensors > kMaxListLength) return ge::GRAPH_FAILED;

    MatrixNeeds needs;
    int64_t matrices = 0;
    int64_t matrixElements = 0;
    int64_t diagonalElements = 0;
    for (int64_t i = 0; i < tiling.tensors; ++i) {
        const gert::Shape& shape = ItemShape(context, kStatistics, i);
        const size_t rank = shape.GetDimNum();
        if (rank == 1 || shape.GetShapeSize() == 0) {
            tiling.sides[i] = shape.GetShapeSize();
            diagonalElements += shape.GetShapeSize();
            continue;
        }
        tiling.counts[i] = rank == 3 ? shape.GetDim(0) : 1;
        tiling.sides[i] = shape.GetDim(rank - 2);
        tiling.widths[i] = static_cast<int32_t>(shape.GetDim(rank - 1));
        matrices += tiling.counts[i] * Pieces(tiling.sides[i], tiling.widths[i]);
        matrixElements += shape.GetShapeSize();
        needs.side = std::max<int64_t>(needs.side, tiling.widths[i]);
    }
    // A matrix has one worker, who holds four more of its size.
    needs.workers = std::min(matrices, Pieces(matrixElements, 256)) + diagonalElements / 65536;
    needs.floatsPerWorker = 4 * needs.side * needs.side;
    return PlanProducts(context, needs, tiling.matrix);
}
