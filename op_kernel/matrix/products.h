// Float32 matrix products of any size, on the matrix unit.
#pragma once

#include "kernel_operator.h"
#include "lib/matmul_intf.h"
#include "matrix.h"
#include "matrix_tiling.h"
#include "patches.h"
#include "share.h"

namespace ascendstep {

// A type must allow transposition for SetTensorA and SetTensorB to be able to ask for it.
using FactorType = AscendC::MatmulType<AscendC::TPosition::GM, CubeFormat::ND, float, true>;
using ProductType = AscendC::MatmulType<AscendC::TPosition::GM, CubeFormat::ND, float>;
using MatrixUnit = AscendC::Matmul<FactorType, FactorType, ProductType>;

// A matrix or its transpose.
struct Factor {
    __aicore__ inline int64_t Rows() const { return transposed ? stored.columns : stored.rows; }
    __aicore__ inline int64_t Columns() const { return transposed ? stored.rows : stored.columns; }
    __aicore__ inline Factor Transpose() const { return {stored, !transposed}; }

    __aicore__ inline Factor Part(const Rectangle& part) const {
        return {stored.Part(transposed ? Rectangle{part.column, part.row, part.columns, part.rows} : part), transposed};
    }

    Matrix stored;
    bool transposed = false;
};

class Products {
public:
    __aicore__ inline Products(MatrixUnit& unit, Patches& patches, const MatrixTiling& tiling, GM_ADDR workspace)
        : unit_(unit),
          patches_(patches),
          tiling_(tiling),
          workspace_(ElementsAt(AscendC::GetUserWorkspace(workspace))) {
        // The reduced precision of HF32 makes the roots diverge. It is a mode of the core, which others may leave on.
        unit_.SetHF32(false, 0);
    }

    // The workspace that is this worker's alone, and the part that all share.
    __aicore__ inline __gm__ float* Scratch() const { return Staging() + tiling_.stagingFloats; }
    __aicore__ inline __gm__ float* Shared() const { return workspace_ + tiling_.workers * tiling_.floatsPerWorker; }

    // c = a b, or c += a b. It comes after this core's earlier copies, and before its later ones.
    __aicore__ inline void Multiply(const Matrix& c, const Factor& a, const Factor& b, bool adds = false) {
        for (Grid part(c.rows, c.columns, kProductSide, kProductSide); part.Next();) {
            for (int64_t k = 0; k < a.Columns(); k += kProductSide) {
                const int64_t depth = Smaller(kProductSide, a.Columns() - k);
                const Factor left = InReach(a.Part({part.row, k, part.rows, depth}), Staging());
                const Factor right =
                    InReach(b.Part({k, part.column, depth, part.columns}), Staging() + kStagingFloats / 2);
                MultiplyOnce(c.Part(part), left, right, adds || k > 0);
            }
        }
    }

private:
    __aicore__ inline __gm__ float* Staging() const { return workspace_ + WorkerIndex() * tiling_.floatsPerWorker; }

    __aicore__ inline Factor InReach(const Factor& factor, __gm__ float* staging) {
        if (factor.stored.pitch <= kMaxOperandPitch) return factor;
        const Matrix copy = Dense(staging, factor.stored.rows, factor.stored.columns);
        patches_.Map(copy, factor.stored, 1.0f);
        return {copy, factor.transposed};
    }

    __aicore__ inline void MultiplyOnce(const Matrix& c, const Factor& a, const Factor& b, bool adds) {
        // The request goes out on MTE3, behind this core's writes. Its reads of what `c` held must end first too.
        patches_.Await<AscendC::HardEvent::MTE2_MTE3>();
        const auto m = static_cast<int32_t>(c.rows);
        const auto n = static_cast<int32_t>(c.columns);
        const auto k = static_cast<int32_t>(a.Columns());
        const auto aPitch = static_cast<int32_t>(a.stored.pitch);
        const auto bPitch = static_cast<int32_t>(b.stored.pitch);
        // The "original shape" is how Matmul learns the pitches. It must be set before everything else.
        unit_.SetOrgShape(a.transposed ? aPitch : m, b.transposed ? n : bPitch, a.transposed ? k : aPitch,
                          b.transposed ? bPitch : k, static_cast<int32_t>(c.pitch));
        unit_.SetSingleShape(m, n, k);
        unit_.SetTensorA(a.stored.Global(), a.transposed);
        unit_.SetTensorB(b.stored.Global(), b.transposed);
        unit_.IterateAll(c.Global(), adds ? 1 : 0);
        unit_.End();
    }

    MatrixUnit& unit_;
    Patches& patches_;
    const MatrixTiling& tiling_;
    __gm__ float* workspace_;
};

}  // namespace ascendstep
