// Our tiled product in bfloat16, as a program to profile: `ascendstep profile --skip-products --run ./product M N K`.
// With N = 0 it is the symmetric A A^T.
#include <cstdlib>

#include "matrix/matrix_plan.h"
#include "matrix/products.h"
#include "tikicpulib.h"

using namespace ascendstep;

using Values = MatrixOf<bfloat16_t>;

__global__ __aicore__ void multiply(Values result, ProductOf<bfloat16_t> product, MatrixTiling tiling,
                                    GM_ADDR workspace) {
    AscendC::TPipe pipe;
    MatrixUnitOf<bfloat16_t> unit;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), unit, &tiling.cube);
    Products<bfloat16_t> products(pipe, unit, {tiling, workspace});
    for (Share share(tiling.workers); share.NextPass();) products.Multiply(share, result, product);
}

Values Allocate(int64_t rows, int64_t columns) {
    return Dense(static_cast<bfloat16_t*>(AscendC::GmAlloc(rows * columns * sizeof(bfloat16_t))), rows, columns);
}

int main(int argc, char** argv) {
    const auto side = [&](int index) { return argc == 4 ? std::atoll(argv[index]) : 0; };
    const int64_t m = side(1), n = side(2), k = side(3);
    if (m <= 0 || n < 0 || k <= 0) {
        std::fputs("usage: product M N K, with M and K above 0, and N = 0 for A A^T\n", stderr);
        return 2;
    }
    const auto& chip = *platform_ascendc::PlatformAscendCManager::GetInstance(std::getenv("ASCENDSTEP_SIM_SOC"));
    MatrixTiling tiling;
    const MatrixLaunch launch =
        TileProducts(chip, {chip.GetCoreNumAic(), matmul_tiling::DataType::DT_BFLOAT16, std::max(m, n)}, tiling);
    const FactorOf<bfloat16_t> a = Plain(Allocate(m, k));
    const ProductOf<bfloat16_t> product = n == 0 ? Gram(a) : Product(a, Plain(Allocate(k, n)));
    ICPU_RUN_KF(multiply, launch.blocks, Allocate(m, n == 0 ? m : n), product, tiling,
                static_cast<GM_ADDR>(AscendC::GmAlloc(launch.workspaceBytes)));
}
