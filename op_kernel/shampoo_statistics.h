#pragma once

#include "generated/shampoo_statistics_arguments.h"
#include "matrix/products.h"
#include "matrix/shampoo_blocks.h"
#include "step/step_controls.h"

namespace ascendstep {

using MatrixUnit = MatrixUnitOf<float>;

// A task is a tile of a full side, or some of a diagonal one. No two tasks write the same memory, so the cores never
// meet.
class Statistics {
public:
    __aicore__ inline Statistics(AscendC::TPipe& pipe, MatrixUnit& unit, const ShampooStatisticsTiling& tiling,
                                 GM_ADDR decay, GM_ADDR workspace)
        : tiling_(tiling),
          decay_(ReadScalar<float>(decay)),
          patches_(pipe),
          products_(pipe, unit, {tiling.matrix, workspace}),
          sums_(patches_.NewBuffer(kTaskRows)),
          rowSums_(patches_.NewBuffer(kMaxPatchRows)) {}

    __aicore__ inline void Run(GM_ADDR grads, GM_ADDR lefts, GM_ADDR rights) {
        for (Share share(tiling_.matrix.workers); share.NextPass();) {
            for (Block block(tiling_.shapes); block.Next();) {
                const Factor grad = Plain(block.In(grads));
                Accumulate(share, block.Left(lefts, rights), grad);
                Accumulate(share, block.Right(lefts, rights), grad.Transpose());
            }
        }
    }

private:
    static constexpr int64_t kTaskRows = 256;

    // side = decay * side + g g^T
    __aicore__ inline void Accumulate(Share& share, const Side& side, const Factor& g) {
        if (side.isFull) return products_.Multiply(share, side.values, Gram(g).Plus(decay_, side.values));
        for (Grid task(g.Rows(), g.Columns(), kTaskRows, g.Columns()); task.Next();) {
            if (!share.Takes(task.rows * task.columns * kElementCost)) continue;
            AccumulateDiagonal(side.values.Part({0, task.row, 1, task.rows}), g.Part(task));
        }
    }

    __aicore__ inline void AccumulateDiagonal(const Matrix& diagonal, const Factor& g) {
        const Floats& values = patches_.Main();
        const auto length = static_cast<uint32_t>(diagonal.columns);
        AscendC::Duplicate(sums_, 0.0f, kTaskRows);
        for (Patch patch(g.stored); patch.Next();) {
            patches_.Fetch(values, g.stored, patch);
            patches_.Arrive();
            AscendC::Mul(values, values, values, patch.Count());
            VectorBarrier();
            if (g.transposed) {
                AddColumnSums(values, patch);
            } else {
                AddRowSums(values, patch);
            }
        }
        patches_.Fetch(values, diagonal);
        patches_.Arrive();
        AscendC::Muls(values, values, decay_, length);
        VectorBarrier();
        AscendC::Add(values, values, sums_, length);
        patches_.Store(diagonal, values);
    }

    // Folds the lower rows onto the upper ones until one is left.
    __aicore__ inline void AddColumnSums(const Floats& values, const Patch& patch) {
        const auto pitch = static_cast<uint32_t>(patch.Pitch());
        for (auto rows = static_cast<uint32_t>(patch.rows); rows > 1; rows -= rows / 2) {
            AscendC::Add(values, values, values[(rows - rows / 2) * pitch], rows / 2 * pitch);
            VectorBarrier();
        }
        AscendC::Add(sums_, sums_, values, pitch);
    }

    // Each row is a repeat. Its later stretches of 64 are added to its first, which is then reduced.
    __aicore__ inline void AddRowSums(const Floats& values, const Patch& patch) {
        const auto rows = static_cast<uint8_t>(patch.rows);
        const uint8_t stride = patch.PitchInBlocks();
        for (int64_t column = kRepeatFloats; column < patch.columns; column += kRepeatFloats) {
            const auto lanes = static_cast<uint64_t>(Smaller(kRepeatFloats, patch.columns - column));
            AscendC::Add(values, values, values[column], lanes, rows, {1, 1, 1, stride, stride, stride});
            VectorBarrier();
        }
        const auto lanes = static_cast<int32_t>(Smaller(kRepeatFloats, patch.columns));
        AscendC::WholeReduceSum(rowSums_, values, lanes, rows, 1, 1, stride);
        VectorBarrier();
        AscendC::Add(sums_[patch.row], sums_[patch.row], rowSums_, rows);
    }

    const ShampooStatisticsTiling& tiling_;
    float decay_;
    Patches patches_;
    Products<float> products_;
    Floats sums_;
    Floats rowSums_;
};

__aicore__ inline void ShampooStatistics(AscendC::TPipe& pipe, MatrixUnit& unit,
                                         const ShampooStatisticsArguments& arguments,
                                         const ShampooStatisticsTiling& tiling) {
    if (FlagIsSet(tiling.hasSkip, arguments.skip)) return;
    Statistics(pipe, unit, tiling, arguments.decay, arguments.workspace)
        .Run(arguments.grads, arguments.lefts.out, arguments.rights.out);
}

}  // namespace ascendstep
