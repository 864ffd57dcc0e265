#pragma once

#include "generated/inverse_fourth_root_arguments.h"
#include "matrix/products.h"
#include "step/step_controls.h"

namespace ascendstep {

constexpr float kLargestFloat = 3.4028234e38f;
constexpr float kSmallestNormalFloat = 1.17549435e-38f;

// The coupled Newton iteration for B^(-1/4), where B's eigenvalues lie in (0, 1]. From X = I and M = B, repeat
//
//     T = (5 I - M) / 4        X = X T        M = T^4 M
//
// M stays X^4 B, and tends to I. One core does all of it, so nothing here waits for another.
class Newton {
public:
    __aicore__ inline Newton(Patches& patches, Products& products, int64_t side)
        : patches_(patches),
          products_(products),
          side_(static_cast<float>(side)),
          x_(Dense(products.Scratch(), side, side)),
          m_(Dense(x_.data + side * side, side, side)),
          t_(Dense(m_.data + side * side, side, side)),
          spare_(Dense(t_.data + side * side, side, side)) {}

    // Where B goes before `Converges`, and where the root is after it.
    __aicore__ inline const Matrix& Input() const { return m_; }
    __aicore__ inline const Matrix& Root() const { return x_; }

    __aicore__ inline bool Converges() {
        for (int32_t iteration = 0; iteration < kMaxIterations; ++iteration) {
            // The sum of the eigenvalues' distances from 1. A negative one, left by rounding, grows without bound.
            const float shortfall = side_ - patches_.Sum(m_.Diagonal());
            if (!(shortfall > -2.0f * side_ && shortfall < 2.0f * side_)) return false;
            const bool isLast = shortfall * shortfall < kResidualSquared * side_ && IsNearIdentity();

            // A step multiplies a small eigenvalue by 2.4, and by the stretch too if M is first stretched. That throws
            // those near 1 back, though not below 0.38, so the stretch fades as their mean nears 1.
            const float stretch = shortfall > 0.0f ? Smaller(1.0f + 2.0f * shortfall / side_, 2.5f) : 1.0f;
            const float stretchRoot = sqrt(sqrt(stretch));
            patches_.MapAndShift(t_, m_, -0.25f * stretch * stretchRoot, 1.25f * stretchRoot);

            if (iteration == 0) {
                patches_.Map(x_, t_, 1.0f);
            } else {
                MultiplyInto(x_, x_, t_);
            }
            if (isLast) return true;
            // T T^T would be the same but for rounding, and diverges: X and M must take the very same T.
            MultiplyInto(t_, t_, t_);
            MultiplyInto(t_, t_, t_);
            MultiplyInto(m_, t_, m_);
        }
        return false;
    }

private:
    static constexpr int32_t kMaxIterations = 40;
    // Of the Frobenius norm of M - I. One more step squares that, to float32's precision.
    static constexpr float kResidualSquared = 1e-6f;

    __aicore__ inline bool IsNearIdentity() {
        patches_.MapAndShift(spare_, m_, 1.0f, -1.0f);
        return patches_.SumOfSquares(spare_) < kResidualSquared;
    }

    // A product cannot overwrite its factors, so the result changes places with the spare matrix.
    __aicore__ inline void MultiplyInto(Matrix& result, const Matrix& a, const Matrix& b) {
        const Matrix product = spare_;
        products_.Multiply(product, {a}, {b});
        spare_ = result;
        result = product;
    }

    Patches& patches_;
    Products& products_;
    float side_;
    Matrix x_;
    Matrix m_;
    Matrix t_;
    Matrix spare_;
};

// The ridges to try, as shares of the matrix's norm.
constexpr int32_t kRidges = 7;
constexpr float kRootKept = -1.0f;

__aicore__ inline float Ridge(int32_t rung) {
    const float ridges[kRidges] = {0.0f, 1e-6f, 1e-5f, 1e-4f, 1e-3f, 1e-2f, 1e-1f};
    return ridges[rung];
}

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
          products_(unit, patches_, tiling.matrix, workspace),
          epsRoot_(sqrt(sqrt(tiling.eps))),
          ones_(patches_.NewBuffer(kMaxPatchColumns)),
          oldRoots_(patches_.NewBuffer(kMaxPatchColumns)),
          margins_(patches_.NewBuffer(kMaxPatchColumns)),
          replaced_(patches_.NewBuffer<uint8_t>(kMaxPatchColumns / 8)) {}

    __aicore__ inline void Run(GM_ADDR statistics, GM_ADDR roots, GM_ADDR ridges, GM_ADDR scales, GM_ADDR due) {
        for (Share share(tiling_.matrix.workers); share.NextPass();) {
            for (int64_t i = 0; i < tiling_.tensors; ++i) {
                const Item item{ElementsAt(ListItem(statistics, i)), ElementsAt(ListItem(roots, i)),
                                ElementsAt(ListItem(ridges, i)), ReadScalar<float>(ListItem(scales, i)),
                                tiling_.hasDue == 0 || ReadScalar<float>(ListItem(due, i)) != 0.0f};
                if (tiling_.widths[i] == 0) {
                    InvertDiagonal(share, item, tiling_.sides[i]);
                } else {
                    InvertStacks(share, item, tiling_.counts[i], tiling_.sides[i], tiling_.widths[i]);
                }
            }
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

    __aicore__ inline void InvertStacks(Share& share, const Item& item, int64_t count, int64_t side, int64_t width) {
        __gm__ float* ridge = item.ridges;
        for (int64_t stack = 0; stack < count; ++stack) {
            for (Grid task(side, width, width, width); task.Next(); ++ridge) {
                const int64_t n = task.rows;
                if (!share.Takes(n * n * (n + kElementCost) * kTypicalProducts)) continue;
                const int64_t start = (stack * side + task.row) * width;
                const Matrix root{item.roots + start, n, n, width};
                const Matrix statistic{item.statistics + start, n, n, width};
                if (!item.isDue && !IsBlankAndOutgrown(root, statistic, item.scale)) continue;
                patches_.WriteOne(ridge, Invert(root, statistic, item.scale, patches_.ReadOne(ridge)));
            }
        }
    }

    // Returns the ridge that it took.
    __aicore__ inline float Invert(const Matrix& root, const Matrix& statistic, float scale, float lastRidge) {
        Newton newton(patches_, products_, root.rows);
        // The squares of the elements could overflow, so they are taken relative to the diagonal's mean.
        const float perRow = 1.0f / static_cast<float>(root.rows);
        patches_.MapAndShift(newton.Input(), statistic, scale * perRow, tiling_.eps * perRow);
        const float mean = patches_.Sum(newton.Input().Diagonal());
        if (!(mean * perRow >= kSmallestNormalFloat && mean <= kLargestFloat)) return kRootKept;
        const float relativeNorm = sqrt(patches_.SumOfSquares(newton.Input(), 1.0f / (mean * perRow)));
        if (!(relativeNorm <= kLargestFloat)) return kRootKept;

        // One rung below the last, so that a ridge that is no longer needed goes away.
        int32_t rung = 0;
        while (rung + 1 < kRidges && Ridge(rung + 1) < lastRidge) ++rung;
        for (; rung < kRidges; ++rung) {
            patches_.MapAndShift(newton.Input(), statistic, scale / mean / relativeNorm,
                                 tiling_.eps / mean / relativeNorm + Ridge(rung));
            if (newton.Converges()) {
                const float normRoot = sqrt(mean) * sqrt(relativeNorm);
                patches_.Map(root, newton.Root(), 1.0f / sqrt(normRoot));
                return Ridge(rung);
            }
        }
        return kRootKept;
    }

    static constexpr int64_t kTypicalProducts = 32;

    const InverseFourthRootTiling& tiling_;
    Patches patches_;
    Products products_;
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
    Roots(pipe, unit, tiling, arguments.workspace)
        .Run(arguments.statistics, arguments.roots.out, arguments.ridges.out, arguments.scales, arguments.due);
}

}  // namespace ascendstep
