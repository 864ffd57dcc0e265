// C = A B on the matrix cores, each vector core asking for one tile of it. See docs/simulator.md.
//
//     c++ -std=c++17 multiply_matrices.cpp $(ascendstep config --cflags --libs) && ./a.out
#include <algorithm>
#include <cstdio>

#include "lib/matmul_intf.h"
#include "tikicpulib.h"
#include "tiling/tiling_api.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void multiply(GM_ADDR aAddress, GM_ADDR bAddress, GM_ADDR cAddress, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    GET_TILING_DATA_WITH_STRUCT(TCubeTiling, t, tiling);
    using Floats = MatmulType<TPosition::GM, CubeFormat::ND, float>;
    TPipe pipe;
    Matmul<Floats, Floats, Floats> product;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), product, &t);
    // Not before: the matrix core waits for both of its vector cores.
    if (GetBlockIdx() >= t.usedCoreNum) return;

    const int tilesDown = (t.M + t.singleCoreM - 1) / t.singleCoreM;
    const int row = GetBlockIdx() % tilesDown * t.singleCoreM;
    const int column = GetBlockIdx() / tilesDown * t.singleCoreN;
    const int rowsLeft = t.M - row;
    const int columnsLeft = t.N - column;
    GlobalTensor<float> a, b, c;
    a.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(aAddress));
    b.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(bAddress));
    c.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(cAddress));
    product.SetSingleShape(rowsLeft < t.singleCoreM ? rowsLeft : t.singleCoreM,
                           columnsLeft < t.singleCoreN ? columnsLeft : t.singleCoreN, t.Ka);
    product.SetTensorA(a[row * t.Ka]);
    product.SetTensorB(b[column]);
    product.IterateAll(c[row * t.N + column]);
    product.End();
}

int main() {
    constexpr int kM = 300, kN = 200, kK = 100;
    const auto* chip = platform_ascendc::PlatformAscendCManager::GetInstance("Ascend910B1");
    matmul_tiling::MultiCoreMatmulTiling tiler(*chip);  // Its types are float unless set.
    tiler.SetDim(chip->GetCoreNumAiv());
    tiler.SetShape(kM, kN, kK);
    optiling::TCubeTiling tiling;
    if (tiler.GetTiling(tiling) == -1) return 1;

    auto* tilingData = static_cast<uint8_t*>(GmAlloc(tiling.GetDataSize()));
    tiling.SaveToBuffer(tilingData, tiling.GetDataSize());
    auto* a = static_cast<float*>(GmAlloc(kM * kK * sizeof(float)));
    auto* b = static_cast<float*>(GmAlloc(kK * kN * sizeof(float)));
    auto* c = static_cast<float*>(GmAlloc(kM * kN * sizeof(float)));
    for (int i = 0; i < kM; ++i) std::fill_n(a + i * kK, kK, i);
    for (int i = 0; i < kK * kN; ++i) b[i] = i % kN;

    const uint32_t blocks =
        chip->CalcTschBlockDim(tiling.get_usedCoreNum(), chip->GetCoreNumAic(), chip->GetCoreNumAiv());
    ICPU_RUN_KF(multiply, blocks, reinterpret_cast<GM_ADDR>(a), reinterpret_cast<GM_ADDR>(b),
                reinterpret_cast<GM_ADDR>(c), tilingData);

    int right = 0;
    for (int i = 0; i < kM * kN; ++i) right += c[i] == kK * (i / kN) * (i % kN);
    std::printf("%d of %d results are right\n", right, kM * kN);
    for (void* memory : std::initializer_list<void*>{a, b, c, tilingData}) GmFree(memory);
    return right != kM * kN;
}
