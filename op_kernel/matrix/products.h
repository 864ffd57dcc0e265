// Matrix products of any size, in float, half or bfloat16_t, with sums in float32 and one rounding.
//
// A result is cut into tiles, and a Share deals out the tiles of all the products that are listed in it. So many small
// products fill the cores together, and one large one is spread over them. While one vector core finishes a tile, its
// sibling has the matrix core. A product that reads another's result goes in a later Stage:
//
//     for (Stage stage(crew); stage.NextPass();)
//         for (each x) products.Multiply(stage, gram, Gram(Plain(x)));
//     for (Stage stage(crew); stage.NextPass();)
//         for (each x) products.Multiply(stage, poly, Gram(Plain(gram)).Times(c).Plus(b, gram));
//     for (Stage stage(crew); stage.NextPass();)
//         for (each x) products.Multiply(stage, next, Product(Plain(poly), Plain(x)).Plus(a, x));
//
// A result may be its own addend, but not one of its factors. No side of a factor is 0.
#pragma once

#include "finisher.h"
#include "matrix_unit.h"
#include "share.h"

namespace ascendstep {

template <typename T>
struct ProductOf {
    // Scales a b, and no other term.
    __aicore__ inline ProductOf Times(float scale) const {
        ProductOf changed = *this;
        changed.terms.scale = scale;
        return changed;
    }

    __aicore__ inline ProductOf Plus(float scale, const MatrixOf<T>& addend) const {
        ProductOf changed = *this;
        changed.terms.addendScale = scale;
        changed.terms.addend = addend;
        return changed;
    }

    __aicore__ inline ProductOf PlusIdentity(float shift) const {
        ProductOf changed = *this;
        changed.terms.shift = shift;
        return changed;
    }

    // Promises that a b is symmetric but for rounding, as it is if a and b are symmetric and commute. The tiles above
    // the diagonal are then mirrored, not multiplied.
    __aicore__ inline ProductOf Symmetric() const { return {a, b, terms, true, isGram}; }

    FactorOf<T> a;
    FactorOf<T> b;
    Terms<T> terms;
    bool isSymmetric;
    bool isGram;
};

template <typename T>
__aicore__ inline ProductOf<T> Product(const FactorOf<T>& a, const FactorOf<T>& b) {
    return {a, b, {}, false, false};
}

// a a^T, which is also the square of a symmetric a. It is the fastest symmetric product, and on `cpu` it is syrk.
template <typename T>
__aicore__ inline ProductOf<T> Gram(const FactorOf<T>& a) {
    return {a, a.Transpose(), {}, true, true};
}

template <typename T>
__aicore__ inline Grid Tiles(const MatrixOf<T>& matrix) {
    return Grid(matrix.rows, matrix.columns, kTileSide, kTileSide);
}

template <typename T>
class Products {
public:
    __aicore__ inline Products(AscendC::TPipe& pipe, MatrixUnitOf<T>& unit, const MatrixWorkspace& workspace)
        : multiplier_(pipe, unit), finisher_(pipe), sums_(workspace.sums) {}

    __aicore__ inline void Multiply(Share& share, const MatrixOf<T>& result, const ProductOf<T>& product) {
        const int64_t elementCost = product.a.Columns() + kElementCost;
        const int64_t elements = product.isSymmetric ? LowerElements(result.rows) : result.rows * result.columns;
        if (share.Skips(elements * elementCost)) return;
        for (Grid tile = Tiles(result); tile.Next();) {
            if (product.isSymmetric && tile.column > tile.row) continue;
            if (share.Takes(tile.rows * tile.columns * elementCost)) MultiplyTile(result, tile, product);
        }
    }

    // result = scale * source + shift * I, rounded to T. The two may be the same matrix.
    __aicore__ inline void Map(Share& share, const MatrixOf<T>& result, const Matrix& source, float scale,
                               float shift = 0.0f) {
        if (share.Skips(result.rows * result.columns * kElementCost)) return;
        for (Grid tile = Tiles(result); tile.Next();) {
            if (!share.Takes(tile.rows * tile.columns * kElementCost)) continue;
            finisher_.Finish(result, tile, source.Part(tile), {scale, shift}, false);
        }
    }

private:
    // In the tiles on and below the diagonal.
    __aicore__ static inline int64_t LowerElements(int64_t side) {
        const int64_t rest = side % kTileSide;
        return (side * side + (side - rest) * kTileSide + rest * rest) / 2;
    }

    __aicore__ inline void MultiplyTile(const MatrixOf<T>& result, const Rectangle& tile, const ProductOf<T>& product) {
        const FactorOf<T> a = product.a.Part({tile.row, 0, tile.rows, product.a.Columns()});
        const FactorOf<T> b = product.b.Part({0, tile.column, product.b.Rows(), tile.columns});
        const Terms<T>& terms = product.terms;
        // On a Gram matrix's diagonal, an element and its mirror image are the same sum.
        const bool mirrors = product.isSymmetric && !(product.isGram && tile.row == tile.column);
        if constexpr (kIsFloat32<T>) {
            const bool isPlain = terms.scale == 1.0f && terms.shift == 0.0f && !terms.HasAddend();
            if (isPlain && !mirrors) return multiplier_.Multiply(result.Part(tile), a, b);
        }
        const Matrix sums = Dense(sums_, tile.rows, tile.columns);
        if (mirrors && tile.row == tile.column) {
            MultiplyLowerQuarters(sums, a, b);
        } else {
            multiplier_.Multiply(sums, a, b);
        }
        finisher_.Finish(result, tile, sums, terms, mirrors);
    }

    // The upper right quarter of a tile on the diagonal is mirrored too.
    __aicore__ inline void MultiplyLowerQuarters(const Matrix& sums, const FactorOf<T>& a, const FactorOf<T>& b) {
        for (Grid band(sums.rows, 1, kTileSide / 2, 1); band.Next();) {
            const int64_t columns = band.row + band.rows;
            multiplier_.Multiply(sums.Part({band.row, 0, band.rows, columns}),
                                 a.Part({band.row, 0, band.rows, a.Columns()}), b.Part({0, 0, b.Rows(), columns}));
        }
    }

    Multiplier<T> multiplier_;
    Finisher<T> finisher_;
    __gm__ float* sums_;
};

}  // namespace ascendstep
