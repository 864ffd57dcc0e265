// C = A B^T in float16 with sides of 8192, in the ways that the vendor timed on an Ascend910B1.
// The kernel is ours. The timings are from github.com/cannmirror/asc-devkit, in
// examples/01_simd_cpp_api/05_best_practices/01_matrix_compute/matmul_high_performance/README_en.md.
#pragma once

#include "lib/matmul_intf.h"
#include "tikicpulib.h"

constexpr int32_t kSide = 8192;

struct MatmulVariant {
    const char* name;
    bool isFitted;
    bool isMdl;
    uint32_t cores;
    // The part of C that one IterateAll computes.
    int32_t rows, columns;
    int32_t baseM, baseN;
    // Base blocks along K in each load of A and of B. MDL has two buffers for each, and Norm here has one.
    int32_t stepKa, stepKb;
    double published;
};

// The vendor's cases 0 to 8. The simulator has neither constant tiling nor the unit flag, so the last three are alike.
inline constexpr MatmulVariant kMatmulVariants[] = {
    {"Norm, one core, base 64 x 64", true, false, 1, 8192, 8192, 64, 64, 1, 1, 759363.98},
    {"Norm, one core", false, false, 1, 8192, 8192, 128, 256, 1, 1, 249467.08},
    {"Norm, 2 x 12 cores", true, false, 24, 4096, 683, 128, 256, 1, 1, 12541.22},
    {"Norm, 4 x 6 cores", false, false, 24, 2048, 1536, 128, 256, 1, 1, 12283.84},
    {"MDL", true, true, 24, 2048, 1536, 128, 256, 2, 4, 5039.86},
    {"MDL, L1 full", false, true, 24, 2048, 1536, 128, 256, 8, 4, 4156.76},
    {"MDL, L1 full, in halves for L2", true, true, 24, 1024, 1536, 128, 256, 8, 4, 4088.36},
    {"That, with constant tiling", false, true, 24, 1024, 1536, 128, 256, 8, 4, 4053.44},
    {"That, with the unit flag too", false, true, 24, 1024, 1536, 128, 256, 8, 4, 4012.44},
};

inline TCubeTiling TilingOf(const MatmulVariant& variant) {
    TCubeTiling t;
    t.M = t.N = t.Ka = t.Kb = t.singleCoreK = kSide;
    t.singleCoreM = variant.rows;
    t.singleCoreN = variant.columns;
    t.baseM = variant.baseM;
    t.baseN = variant.baseN;
    t.baseK = 64;
    t.stepM = t.stepN = t.dbL0C = 1;
    t.dbL0A = t.dbL0B = 2;
    t.stepKa = variant.stepKa;
    t.stepKb = variant.stepKb;
    t.depthA1 = (variant.isMdl ? 2 : 1) * t.stepKa;
    t.depthB1 = (variant.isMdl ? 2 : 1) * t.stepKb;
    return t;
}

template <const MatmulConfig& kConfig>
__aicore__ inline void Multiply(GM_ADDR a, GM_ADDR b, GM_ADDR c, const TCubeTiling& tiling) {
    using namespace AscendC;
    using Plain = MatmulType<TPosition::GM, CubeFormat::ND, half>;
    using Transposed = MatmulType<TPosition::GM, CubeFormat::ND, half, true>;
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
    TPipe pipe;
    Matmul<Plain, Transposed, Plain, Plain, kConfig> matmul;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), matmul, &tiling);
    GlobalTensor<half> left, right, result;
    left.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(a));
    right.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(b));
    result.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(c));

    const int64_t across = DivCeil(kSide, tiling.singleCoreN);
    for (int64_t part = GetBlockIdx(); part < across * kSide / tiling.singleCoreM; part += GetBlockNum()) {
        const int64_t row = part / across * tiling.singleCoreM;
        const int64_t column = part % across * tiling.singleCoreN;
        matmul.SetSingleShape(tiling.singleCoreM, std::min<int64_t>(tiling.singleCoreN, kSide - column), kSide);
        matmul.SetTensorA(left[row * kSide]);
        matmul.SetTensorB(right[column * kSide], true);
        matmul.IterateAll(result[row * kSide + column]);
        matmul.End();
    }
}
