// The Newton-Schulz iteration on all the matrices of a wave at once. With R = X X^T and Z = a I + b R + c R R, a step
// is X = Z X.
//
// Steps go in pairs. The second step's R is also Z R Z, and the two make X = (Z Z') X. This Gram form spares two
// products with the long side for three square ones. Longer runs of it would spare more, but the product of the Zs
// grows with each, and so does its rounding error.
#pragma once

#include "../matrix/products.h"
#include "../matrix/stage.h"
#include "wave.h"

namespace ascendstep {

class NewtonSchulz {
public:
    __aicore__ inline NewtonSchulz(Products<half>& products, const Crew& crew, const float* coefficients,
                                   int64_t triples, int64_t steps)
        : products_(products), crew_(crew), coefficients_(coefficients), triples_(triples), steps_(steps) {}

    // Each X starts in the matrix's first copy.
    __aicore__ inline void Run(const Wave& wave) {
        for (int64_t step = 0; step < steps_; step += 2) {
            const int32_t parts = step + 1 < steps_ ? kPartsOfPair : kPartsOfStep;
            for (int32_t part = 0; part < parts; ++part) {
                for (Stage stage(crew_); stage.NextPass();) {
                    for (Wave matrix = wave; matrix.Next();) {
                        const bool inGramForm = parts == kPartsOfPair && GainsByGramForm(matrix);
                        const Task task = inGramForm ? GramTask(matrix, step, part) : PlainTask(matrix, step, part);
                        if (task.result.rows > 0) products_.Multiply(stage, task.result, task.product);
                    }
                }
            }
        }
    }

    __aicore__ inline MatrixOf<half> Result(const Wave& matrix) const { return After(matrix, steps_); }

private:
    static constexpr int32_t kPartsOfStep = 3;
    static constexpr int32_t kPartsOfPair = 7;

    struct Task {
        MatrixOf<half> result;
        ProductOf<half> product;
    };

    __aicore__ static inline bool GainsByGramForm(const Wave& matrix) {
        return 2 * matrix.LongSide() > 3 * matrix.ShortSide();
    }

    // A product cannot overwrite its factor, so X changes between the two copies each time that it is written.
    __aicore__ static inline MatrixOf<half> After(const Wave& matrix, int64_t steps) {
        const int64_t writes = GainsByGramForm(matrix) ? DivideUp(steps, 2) : steps;
        return matrix.Copy(writes % 2);
    }

    // In a pair, it rests for one part. Its products are then in the same stages as the like ones of the Gram form.
    __aicore__ inline Task PlainTask(const Wave& matrix, int64_t first, int32_t part) const {
        const MatrixOf<half> r = matrix.Square(0), z = matrix.Square(1);
        const int64_t step = first + (part < kPartsOfStep ? 0 : 1);
        if (part == 0 || part == 3) return {r, GramOfX(After(matrix, step))};
        if (part == 1 || part == 4) return {z, Polynomial(r, step)};
        if (part == 5) return {};
        return {After(matrix, step + 1), TimesX(z, After(matrix, step))};
    }

    __aicore__ inline Task GramTask(const Wave& matrix, int64_t first, int32_t part) const {
        const MatrixOf<half> r = matrix.Square(0), z = matrix.Square(1), spare = matrix.Square(2);
        if (part < 2) return PlainTask(matrix, first, part);
        if (part == 2) return {spare, Commuting(r, z)};
        if (part == 3) return {r, Commuting(z, spare)};
        if (part == 4) return {spare, Polynomial(r, first + 1)};
        if (part == 5) return {r, Commuting(z, spare)};
        return {After(matrix, first + 2), TimesX(r, After(matrix, first))};
    }

    // A tall X stays as it is stored, and stands for its transpose.
    __aicore__ static inline ProductOf<half> GramOfX(const MatrixOf<half>& x) {
        return Gram(x.rows > x.columns ? Plain(x).Transpose() : Plain(x)).Times(1.0f / kStoredScale);
    }

    __aicore__ static inline ProductOf<half> TimesX(const MatrixOf<half>& z, const MatrixOf<half>& x) {
        return x.rows > x.columns ? Product(Plain(x), Plain(z)) : Product(Plain(z), Plain(x));
    }

    __aicore__ static inline ProductOf<half> Commuting(const MatrixOf<half>& a, const MatrixOf<half>& b) {
        return Product(Plain(a), Plain(b)).Symmetric();
    }

    __aicore__ inline ProductOf<half> Polynomial(const MatrixOf<half>& r, int64_t step) const {
        const float* triple = coefficients_ + 3 * Smaller(step, triples_ - 1);
        return Gram(Plain(r))
            .Times(triple[2] / (kStoredScale * kStoredScale))
            .Plus(triple[1] / kStoredScale, r)
            .PlusIdentity(triple[0]);
    }

    Products<half>& products_;
    Crew crew_;
    const float* coefficients_;
    int64_t triples_;
    int64_t steps_;
};

}  // namespace ascendstep
