// The inverse fourth root of one symmetric matrix, by one worker or by all. Both ways give the same bits.
#pragma once

#include "patches.h"
#include "products.h"
#include "stage.h"

namespace ascendstep {

constexpr float kLargestFloat = 3.4028234e38f;
constexpr float kSmallestNormalFloat = 1.17549435e-38f;
constexpr float kRootKept = -1.0f;

// Every worker of the crew works out each decision for itself, from the same numbers, so they all take the same path.
class FourthRoot {
public:
    // `scratch` has room for four matrices of this side, and a float for each tile of one.
    __aicore__ inline FourthRoot(Patches& patches, Products<float>& products, const Crew& crew, __gm__ float* scratch,
                                 int64_t side)
        : patches_(patches),
          products_(products),
          crew_(crew),
          side_(static_cast<float>(side)),
          x_(Dense(scratch, side, side)),
          m_(Dense(x_.data + side * side, side, side)),
          t_(Dense(m_.data + side * side, side, side)),
          spare_(Dense(t_.data + side * side, side, side)),
          tileSums_(spare_.data + side * side) {}

    // Of scale * statistic + eps * I. Returns the ridge that it took.
    __aicore__ inline float Invert(const Matrix& root, const Matrix& statistic, float scale, float eps,
                                   float lastRidge) {
        // The squares of the elements could overflow, so they are taken relative to the diagonal's mean.
        const float perRow = 1.0f / side_;
        Map(m_, statistic, scale * perRow, eps * perRow);
        const float mean = Trace(m_);
        if (!(mean * perRow >= kSmallestNormalFloat && mean <= kLargestFloat)) return kRootKept;
        const float relativeNorm = sqrt(SumOfSquares(m_, 1.0f / (mean * perRow)));
        if (!(relativeNorm <= kLargestFloat)) return kRootKept;

        // One rung below the last, so that a ridge that is no longer needed goes away.
        int32_t rung = 0;
        while (rung + 1 < kRidges && Ridge(rung + 1) < lastRidge) ++rung;
        for (; rung < kRidges; ++rung) {
            Map(m_, statistic, scale / mean / relativeNorm, eps / mean / relativeNorm + Ridge(rung));
            if (Converges()) {
                const float normRoot = sqrt(mean) * sqrt(relativeNorm);
                Map(root, x_, 1.0f / sqrt(normRoot));
                return Ridge(rung);
            }
        }
        return kRootKept;
    }

private:
    static constexpr int32_t kRidges = 7;
    static constexpr int32_t kMaxIterations = 40;
    // Of the Frobenius norm of M - I. One more step squares that, to float32's precision.
    static constexpr float kResidualSquared = 1e-6f;

    // The ridges to try, as shares of the matrix's norm.
    __aicore__ static inline float Ridge(int32_t rung) {
        const float ridges[kRidges] = {0.0f, 1e-6f, 1e-5f, 1e-4f, 1e-3f, 1e-2f, 1e-1f};
        return ridges[rung];
    }

    // The coupled Newton iteration for B^(-1/4), where B's eigenvalues lie in (0, 1]. From X = I and M = B, repeat
    //
    //     T = (5 I - M) / 4        X = X T        M = T^4 M
    //
    // M stays X^4 B, and tends to I.
    __aicore__ inline bool Converges() {
        for (int32_t iteration = 0; iteration < kMaxIterations; ++iteration) {
            // The sum of the eigenvalues' distances from 1. A negative one, left by rounding, grows without bound.
            const float shortfall = side_ - Trace(m_);
            if (!(shortfall > -2.0f * side_ && shortfall < 2.0f * side_)) return false;
            const bool isLast = shortfall * shortfall < kResidualSquared * side_ && IsNearIdentity();

            // A step multiplies a small eigenvalue by 2.4, and by the stretch too if M is first stretched. That throws
            // those near 1 back, though not below 0.38, so the stretch fades as their mean nears 1.
            const float stretch = shortfall > 0.0f ? Smaller(1.0f + 2.0f * shortfall / side_, 2.5f) : 1.0f;
            const float stretchRoot = sqrt(sqrt(stretch));
            Map(t_, m_, -0.25f * stretch * stretchRoot, 1.25f * stretchRoot);

            if (iteration == 0) {
                Map(x_, t_, 1.0f);
            } else {
                MultiplyInto(x_, Product(Plain(x_), Plain(t_)));
            }
            if (isLast) return true;
            // X and M must take the very same T, or they diverge. T T^T is T T only because M is made symmetric.
            MultiplyInto(t_, Gram(Plain(t_)));
            MultiplyInto(t_, Gram(Plain(t_)));
            MultiplyInto(m_, Product(Plain(t_), Plain(m_)).Symmetric());
        }
        return false;
    }

    __aicore__ inline bool IsNearIdentity() {
        Map(spare_, m_, 1.0f, -1.0f);
        return SumOfSquares(spare_, 1.0f) < kResidualSquared;
    }

    __aicore__ inline void Map(const Matrix& result, const Matrix& source, float scale, float shift = 0.0f) {
        for (Stage stage(crew_); stage.NextPass();) products_.Map(stage, result, source, scale, shift);
    }

    // A product cannot overwrite its factors, so the result changes places with the spare matrix.
    __aicore__ inline void MultiplyInto(Matrix& result, const ProductOf<float>& product) {
        const Matrix written = spare_;
        for (Stage stage(crew_); stage.NextPass();) products_.Multiply(stage, written, product);
        spare_ = result;
        result = written;
    }

    // The crew then meets, so that nobody overwrites what another is still adding up.
    __aicore__ inline float SumForAll(const Matrix& values) {
        const float sum = patches_.Sum(values);
        crew_.Meet();
        return sum;
    }

    __aicore__ inline float Trace(const Matrix& matrix) { return SumForAll(matrix.Diagonal()); }

    __aicore__ inline float SumOfSquares(const Matrix& matrix, float factor) {
        int64_t tiles = 0;
        for (Stage stage(crew_); stage.NextPass();) {
            tiles = 0;
            for (Grid tile = Tiles(matrix); tile.Next(); ++tiles) {
                if (!stage.Takes(tile.rows * tile.columns)) continue;
                patches_.WriteOne(tileSums_ + tiles, patches_.SumOfSquares(matrix.Part(tile), factor));
            }
        }
        return SumForAll(Dense(tileSums_, 1, tiles));
    }

    Patches& patches_;
    Products<float>& products_;
    Crew crew_;
    float side_;
    Matrix x_;
    Matrix m_;
    Matrix t_;
    Matrix spare_;
    __gm__ float* tileSums_;
};

}  // namespace ascendstep
