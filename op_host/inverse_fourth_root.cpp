#include <map>

#include "elementwise/splitter.h"
#include "inverse_fourth_root_def.h"
#include "matrix/matrix_plan.h"

namespace ascendstep::inverse_fourth_root {
namespace {

// How many matrices there are of each side.
using Census = std::map<int64_t, int64_t>;

// Estimates the time, in multiplications of one matrix core, if the matrices with a side above `longest` are spread.
double Estimate(const Census& census, int64_t longest, int64_t cores) {
    double spread = 0, alone = 0, slowestAlone = 0;
    for (const auto& [side, count] : census) {
        const int64_t tiles = Pieces(side, kTileSide) * Pieces(side, kTileSide);
        const double work = static_cast<double>(side * side * side);
        if (side > longest) {
            spread += work * static_cast<double>(count * Pieces(tiles, cores)) / static_cast<double>(tiles);
        } else {
            alone += work * static_cast<double>(count);
            slowestAlone = work;
        }
    }
    return spread + std::max(slowestAlone, alone / static_cast<double>(cores));
}

// Matrices that are left to single workers take workspace for every worker, so that must save a fifth of the time.
int64_t LongestUnspread(const Census& census, int64_t cores) {
    int64_t best = kTileSide;
    for (auto entry = census.upper_bound(kTileSide); entry != census.end(); ++entry) {
        const double time = Estimate(census, entry->first, cores);
        if (time < 0.8 * Estimate(census, best, cores)) best = entry->first;
    }
    return best;
}

}  // namespace

ge::graphStatus Tile(gert::TilingContext& context, InverseFourthRootTiling& tiling) {
    const platform_ascendc::PlatformAscendC platform(context.GetPlatformInfo());
    tiling.tensors = ListLength(context, kStatistics);
    if (tiling.tensors > kMaxListLength || platform.GetCoreNumAic() == 0) return ge::GRAPH_FAILED;

    Census census;
    int64_t diagonalElements = 0;
    for (int64_t i = 0; i < tiling.tensors; ++i) {
        const gert::Shape& shape = ItemShape(context, kStatistics, i);
        const size_t rank = shape.GetDimNum();
        if (rank == 1 || shape.GetShapeSize() == 0) {
            tiling.sides[i] = shape.GetShapeSize();
            diagonalElements += shape.GetShapeSize();
            continue;
        }
        const int64_t count = tiling.counts[i] = rank == 3 ? shape.GetDim(0) : 1;
        const int64_t side = tiling.sides[i] = shape.GetDim(rank - 2);
        const int64_t width = tiling.widths[i] = static_cast<int32_t>(shape.GetDim(rank - 1));
        if (side >= width) census[width] += count * (side / width);
        if (side % width != 0) census[side % width] += count;
    }

    tiling.longestUnspread = LongestUnspread(census, platform.GetCoreNumAic());
    MatrixNeeds needs;
    int64_t allTiles = 0, elements = 0;
    for (const auto& [side, count] : census) {
        const int64_t tiles = Pieces(side, kTileSide) * Pieces(side, kTileSide);
        (side > tiling.longestUnspread ? needs.sharedFloats : needs.floatsPerWorker) = 4 * side * side + tiles;
        needs.side = side;
        allTiles += count * tiles;
        elements += count * side * side;
    }
    needs.matrixCores = std::min(allTiles, Pieces(elements, 256)) + diagonalElements / 65536;
    if (PlanProducts(context, needs, tiling.matrix) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    return needs.sharedFloats > 0 ? StartCoresTogether(context) : ge::GRAPH_SUCCESS;
}

}  // namespace ascendstep::inverse_fourth_root
