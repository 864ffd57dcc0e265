// Products in float16, in the ways that the vendor timed on an Atlas A2 with 24 matrix cores.
// The kernel is ours. The timings are from github.com/cannmirror/asc-devkit.
#pragma once

#include "lib/matmul_intf.h"
#include "tikicpulib.h"

struct Sides {
    int32_t m, n, k;
};

struct MatmulProblem {
    Sides whole;
    bool transposesB;
    uint32_t vectorCoresPerBlock;
    // Whether the published time is the task's, or only the slowest core's.
    bool countsLaunch;
};

// From examples/01_simd_cpp_api/05_best_practices/01_matrix_compute/matmul_high_performance/README_en.md.
inline constexpr MatmulProblem kSquare{{8192, 8192, 8192}, true, 1, true};
// From the guide's case studies of the MDL template and of the pure Cube mode, which do not name C's type or the clock.
inline constexpr MatmulProblem kFlat{{128, 30720, 1024}, false, 1, false};
inline constexpr MatmulProblem kShallow{{128, 30720, 64}, false, 2, false};

struct MatmulVariant {
    const char* name;
    bool isFitted;
    const MatmulProblem& problem;
    bool isMdl;
    uint32_t blocks;
    // The part of C that one IterateAll computes.
    int32_t rows, columns;
    int32_t baseM, baseN;
    int32_t stepKa, stepKb;
    int32_t buffersInL1;
    double published;
};

// The first nine are the example's cases 0 to 8. The simulator has neither constant tiling nor the unit flag.
inline constexpr MatmulVariant kMatmulVariants[] = {
    {"Norm, one core, base 64 x 64", true, kSquare, false, 1, 8192, 8192, 64, 64, 1, 1, 1, 759363.98},
    {"Norm, one core", false, kSquare, false, 1, 8192, 8192, 128, 256, 1, 1, 1, 249467.08},
    {"Norm, 2 x 12 cores", true, kSquare, false, 24, 4096, 683, 128, 256, 1, 1, 1, 12541.22},
    {"Norm, 4 x 6 cores", false, kSquare, false, 24, 2048, 1536, 128, 256, 1, 1, 1, 12283.84},
    {"MDL", true, kSquare, true, 24, 2048, 1536, 128, 256, 2, 4, 2, 5039.86},
    {"MDL, L1 full", false, kSquare, true, 24, 2048, 1536, 128, 256, 8, 4, 2, 4156.76},
    {"MDL, L1 full, in halves for L2", true, kSquare, true, 24, 1024, 1536, 128, 256, 8, 4, 2, 4088.36},
    {"That, with constant tiling", false, kSquare, true, 24, 1024, 1536, 128, 256, 8, 4, 2, 4053.44},
    {"That, with the unit flag too", false, kSquare, true, 24, 1024, 1536, 128, 256, 8, 4, 2, 4012.44},
    {"128 x 30720 x 1024, Norm", false, kFlat, false, 24, 128, 1280, 128, 256, 4, 4, 2, 83.68},
    {"128 x 30720 x 1024, MDL", false, kFlat, true, 24, 128, 1280, 128, 256, 4, 4, 2, 53.4},
    {"128 x 30720 x 64, Norm, from 48 vector cores", false, kShallow, false, 24, 128, 640, 128, 256, 4, 4, 2, 17.85},
};

inline TCubeTiling TilingOf(const MatmulVariant& variant) {
    TCubeTiling t;
    t.M = variant.problem.whole.m;
    t.N = variant.problem.whole.n;
    t.Ka = t.Kb = t.singleCoreK = variant.problem.whole.k;
    t.singleCoreM = variant.rows;
    t.singleCoreN = variant.columns;
    t.baseM = variant.baseM;
    t.baseN = variant.baseN;
    t.baseK = 64;
    t.stepM = t.stepN = t.dbL0C = 1;
    t.dbL0A = t.dbL0B = 2;
    t.stepKa = variant.stepKa;
    t.stepKb = variant.stepKb;
    t.depthA1 = variant.buffersInL1 * t.stepKa;
    t.depthB1 = variant.buffersInL1 * t.stepKb;
    return t;
}

template <const MatmulConfig& kConfig>
__aicore__ inline void Multiply(GM_ADDR a, GM_ADDR b, GM_ADDR c, const MatmulVariant& variant) {
    using namespace AscendC;
    using Plain = MatmulType<TPosition::GM, CubeFormat::ND, half>;
    using Transposed = MatmulType<TPosition::GM, CubeFormat::ND, half, true>;
    const MatmulProblem& problem = variant.problem;
    KERNEL_TASK_TYPE_DEFAULT(problem.vectorCoresPerBlock == 2 ? KERNEL_TYPE_MIX_AIC_1_2 : KERNEL_TYPE_MIX_AIC_1_1);
    const TCubeTiling tiling = TilingOf(variant);
    TPipe pipe;
    Matmul<Plain, Transposed, Plain, Plain, kConfig> matmul;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), matmul, &tiling);
    GlobalTensor<half> left, right, result;
    left.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(a));
    right.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(b));
    result.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(c));

    const auto [m, n, k] = problem.whole;
    const int64_t across = DivCeil(n, variant.columns);
    for (int64_t part = GetBlockIdx(); part < across * m / variant.rows; part += GetBlockNum() * GetTaskRation()) {
        const int64_t row = part / across * variant.rows;
        const int64_t column = part % across * variant.columns;
        matmul.SetSingleShape(variant.rows, std::min<int64_t>(variant.columns, n - column), k);
        matmul.SetTensorA(left[row * k]);
        matmul.SetTensorB(right[problem.transposesB ? column * k : column], problem.transposesB);
        matmul.IterateAll(result[row * n + column]);
        matmul.End();
    }
}
