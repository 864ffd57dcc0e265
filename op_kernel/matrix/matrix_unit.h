// One worker's plain products on its matrix core, with sums and results in float32.
#pragma once

#include "../elementwise/scalar_writer.h"
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
#include "matrix.h"
#include "matrix_tiling.h"

namespace ascendstep {

// It is a member, since CANN makes `inline` a macro that suits only functions.
struct MatrixConfig {
    // The argument allows rows that lie more than 65535 elements apart.
    static constexpr MatmulConfig kValue = GetMDLConfig(true);
};

// A type must allow transposition for SetTensorA and SetTensorB to be able to ask for it.
template <typename T>
using FactorType = AscendC::MatmulType<AscendC::TPosition::GM, CubeFormat::ND, T, true>;
using SumType = AscendC::MatmulType<AscendC::TPosition::GM, CubeFormat::ND, float>;

// A kernel names its own as `MatrixUnit`, which its entry point registers.
template <typename T>
using MatrixUnitOf = AscendC::Matmul<FactorType<T>, FactorType<T>, SumType, SumType, MatrixConfig::kValue>;

// The parts of the workspace that MatrixNeeds asked for.
struct MatrixWorkspace {
    __aicore__ inline MatrixWorkspace(const MatrixTiling& tiling, GM_ADDR workspace) {
        __gm__ float* start = ElementsAt(AscendC::GetUserWorkspace(workspace));
        sums = start + AscendC::GetBlockIdx() * tiling.floatsPerWorker;
        own = sums + tiling.sumFloats;
        shared = start + tiling.workers * tiling.floatsPerWorker;
    }

    __gm__ float* sums;
    __gm__ float* own;
    __gm__ float* shared;
};

template <typename T>
class Multiplier {
public:
    __aicore__ inline Multiplier(AscendC::TPipe& pipe, MatrixUnitOf<T>& unit) : pipe_(pipe), unit_(unit) {
        // The reduced precision of HF32 makes the roots diverge. It is a mode of the core, which others may leave on.
        unit_.SetHF32(false, 0);
    }

    // c = a b, for a c of at most one tile. It comes after this core's earlier copies, and before its later ones.
    __aicore__ inline void Multiply(const Matrix& c, const FactorOf<T>& a, const FactorOf<T>& b) {
        // The request goes out on MTE3, behind this core's writes. Its reads of what `c` held must end first too.
        AwaitPipe<AscendC::HardEvent::MTE2_MTE3>(pipe_);
        for (int64_t k = 0; k < a.Columns(); k += kMaxProductDepth) {
            const int64_t depth = Smaller(kMaxProductDepth, a.Columns() - k);
            Request(c, a.Part({0, k, c.rows, depth}), b.Part({k, 0, depth, c.columns}), k > 0);
        }
    }

private:
    __aicore__ inline void Request(const Matrix& c, const FactorOf<T>& a, const FactorOf<T>& b, bool adds) {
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

    AscendC::TPipe& pipe_;
    MatrixUnitOf<T>& unit_;
};

}  // namespace ascendstep
