#pragma once

#include "generated/inverse_fourth_root_arguments.h"
#include "matrix/fourth_root.h"
#include "step/step_controls.h"

namespace ascendstep {

using MatrixUnit = MatrixUnitOf<float>;

// A root is blank if its statistic was below eps: relative to eps^(-1/4), it is then above 2^(-1/4). A statistic of 15
// eps halves it, and a blank root is then refreshed even if it is not due.
constexpr float kBlankRoot = 0.84f;
constexpr float kOutgrownRoot = 0.5f;
constexpr float kOutgrownStatistic = 15.0f;

class Roots {
public:
    __aicore__ inline Roots(AscendC::TPipe& pipe, MatrixUnit& unit, const InverseFourthRootTiling& tiling,
                            GM_ADDR workspace)
        : tiling_(tiling),
          patches_(pipe),
          workspace_(tiling.matrix, workspace),
          products_(pipe, unit, workspace_),
          epsRoot_(sqrt(sqrt(tiling.eps))),
          ones_(patches_.NewBuffer(kMaxPatchColumns)),
          oldRoots_(patches_.NewBuffer(kMaxPatchColumns)),
          margins_(patches_.NewBuffer(kMaxPatchColumns)),
          replaced_(patches_.NewBuffer<uint8_t>(kMaxPatchColumns / 8)) {}

    // Each small matrix goes to one worker. Then all of them take the large ones, one after another.
    __aicore__ inline void Run(const InverseFourthRootArguments& arguments) {
        for (Share share(tiling_.matrix.workers); share.NextPass();) {
            for (int64_t i = 0; i < tiling_.tensors; ++i) {
                if (tiling_.widths[i] == 0) {
                    InvertDiagonal(share, ItemAt(arguments, i), tiling_.sides[i]);
                } else {
                    InvertStacks(&share, ItemAt(arguments, i), i);
                }
            }
        }
        for (int64_t i = 0; i < tiling_.tensors; ++i) {
            if (tiling_.widths[i] > tiling_.longestUnspread) InvertStacks(nullptr, ItemAt(arguments, i), i);
        }
    }

private:
    struct Item {
        __gm__ float* statistics;
        __gm__ float* roots;
        __gm__ float* ridges;
        float scale;
        bool isDue;
    };

    __aicore__ inline Item ItemAt(const InverseFourthRootArguments& arguments, int64_t i) const {
        return {ElementsAt(ListItem(arguments.statistics, i)), ElementsAt(ListItem(arguments.roots.out, i)),
                ElementsAt(ListItem(arguments.ridges.out, i)), ReadScalar<float>(ListItem(arguments.scales, i)),
                tiling_.hasDue == 0 || ReadScalar<float>(ListItem(arguments.due, i)) != 0.0f};
    }

    __aicore__ inline void InvertDiagonal(Share& share, const Item& item, int64_t length) {
        const Floats& values = patches_.Main();
        for (Grid task(1, length, 1, kMaxPatchColumns); task.Next();) {
            if (!share.Takes(task.columns)) continue;
            const auto n = static_cast<uint32_t>(task.columns);
            patches_.Fetch(values, Dense(item.statistics, 1, length).Part(task));
            patches_.Arrive();
            AscendC::Duplicate(ones_, 1.0f, n);
            AscendC::Muls(values, values, item.scale, n);
            VectorBarrier();
            AscendC::Adds(values, values, tiling_.eps, n);
            VectorBarrier();
            AscendC::Maxs(values, values, kSmallestNormalFloat, n);
            VectorBarrier();
            // Rsqrt and Reciprocal have only three good digits.
            AscendC::Sqrt(values, values, n);
            VectorBarrier();
            AscendC::Sqrt(values, values, n);
            VectorBarrier();
            AscendC::Div(values, ones_, values, n);
            const Matrix roots = Dense(item.roots, 1, length).Part(task);
            if (!item.isDue) KeepOldRoots(values, roots);
            patches_.Store(roots, values);
            if (item.isDue && task.column == 0) patches_.WriteOne(item.ridges, 0.0f);
        }
    }

    // Puts the old roots back into `fresh`, except for blank ones that have been outgrown.
    __aicore__ inline void KeepOldRoots(const Floats& fresh, const Matrix& roots) {
        const auto n = static_cast<uint32_t>(roots.columns);
        // Compare drops whatever does not fill a 256 B unit.
        const auto compared = RoundUp<uint32_t>(n, kRepeatFloats);
        patches_.Fetch(oldRoots_, roots);
        patches_.Arrive();
        VectorBarrier();
        AscendC::Duplicate(margins_, 0.0f, compared);
        VectorBarrier();
        // Each margin is positive where its condition holds. `ones_` is free until the next task.
        AscendC::Muls(margins_, oldRoots_, epsRoot_, n);
        AscendC::Muls(ones_, fresh, -epsRoot_, n);
        VectorBarrier();
        AscendC::Adds(margins_, margins_, -kBlankRoot, n);
        AscendC::Adds(ones_, ones_, kOutgrownRoot, n);
        VectorBarrier();
        AscendC::Min(margins_, margins_, ones_, n);
        VectorBarrier();
        AscendC::CompareScalar(replaced_, margins_, 0.0f, AscendC::CMPMODE::GT, compared);
        VectorBarrier();
        AscendC::Select(fresh, replaced_, fresh, oldRoots_, AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE, n);
    }

    __aicore__ inline bool IsBlankAndOutgrown(const Matrix& root, const Matrix& statistic, float scale) {
        const float blankTrace = static_cast<float>(root.rows - 1) + kBlankRoot;
        return epsRoot_ * patches_.Sum(root.Diagonal()) > blankTrace &&
               scale * patches_.Sum(statistic.Diagonal()) > kOutgrownStatistic * tiling_.eps;
    }

    // With a share it takes this worker's part of the small matrices, and without one all the large ones.
    __aicore__ inline void InvertStacks(Share* share, const Item& item, int64_t index) {
        const int64_t side = tiling_.sides[index];
        const int64_t width = tiling_.widths[index];
        const bool spreads = share == nullptr;
        const Crew crew = spreads ? Crew::All(tiling_.matrix.workers) : Crew::Alone();
        __gm__ float* ridge = item.ridges;
        for (int64_t stack = 0; stack < tiling_.counts[index]; ++stack) {
            for (Grid task(side, width, width, width); task.Next(); ++ridge) {
                const int64_t n = task.rows;
                if (spreads != (n > tiling_.longestUnspread)) continue;
                if (!spreads && !share->Takes(n * n * (n + kElementCost) * kTypicalProducts)) continue;
                const int64_t start = (stack * side + task.row) * width;
                const Matrix root{item.roots + start, n, n, width};
                const Matrix statistic{item.statistics + start, n, n, width};
                if (!item.isDue && !IsBlankAndOutgrown(root, statistic, item.scale)) continue;
                FourthRoot newton(patches_, products_, crew, spreads ? workspace_.shared : workspace_.own, n);
                const float taken = newton.Invert(root, statistic, item.scale, tiling_.eps, patches_.ReadOne(ridge));
                if (crew.worker == 0) patches_.WriteOne(ridge, taken);
            }
        }
    }

    static constexpr int64_t kTypicalProducts = 32;

    const InverseFourthRootTiling& tiling_;
    Patches patches_;
    MatrixWorkspace workspace_;
    Products<float> products_;
    float epsRoot_;
    Floats ones_;
    Floats oldRoots_;
    Floats margins_;
    AscendC::LocalTensor<uint8_t> replaced_;
};

__aicore__ inline void InverseFourthRoot(AscendC::TPipe& pipe, MatrixUnit& unit,
                                         const InverseFourthRootArguments& arguments,
                                         const InverseFourthRootTiling& tiling) {
    if (FlagIsSet(tiling.hasSkip, arguments.skip)) return;
    Roots(pipe, unit, tiling, arguments.workspace).Run(arguments);
}

}  // namespace ascendstep
