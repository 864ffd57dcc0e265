// op_kernel/matrix/products.h, on whole numbers whose sums are exact, so that only the last rounding shows.
#include "matrix/matrix_plan.h"
#include "matrix/products.h"
#include "matrix/stage.h"
#include "rig.h"

namespace {

using namespace ascendstep;
using matmul_tiling::DataType;

// More than one tile, and a last patch that is not whole.
constexpr int64_t kSide = 256 + 70, kDepth = 5;

template <typename T>
float At(const MatrixOf<T>& matrix, int64_t row, int64_t column) {
    return ScalarToFloat(matrix.data[row * matrix.pitch + column]);
}

template <typename T>
float At(const FactorOf<T>& factor, int64_t row, int64_t column) {
    return factor.transposed ? At(factor.stored, column, row) : At(factor.stored, row, column);
}

template <typename T>
void CheckResult(const MatrixOf<T>& result, const ProductOf<T>& product) {
    const Terms<T>& terms = product.terms;
    for (int64_t row = 0; row < result.rows; ++row) {
        for (int64_t column = 0; column < result.columns; ++column) {
            float sum = 0;
            for (int64_t k = 0; k < product.a.Columns(); ++k) sum += At(product.a, row, k) * At(product.b, k, column);
            const float addend = terms.HasAddend() ? terms.addendScale * At(terms.addend, row, column) : 0;
            const T expected = terms.scale * sum + addend + (row == column ? terms.shift : 0);
            CHECK_EQ(At(result, row, column), ScalarToFloat(expected));
        }
    }
}

template <typename T>
void CheckProducts(DataType dtype, int64_t matrixCores) {
    Numbers<T> x(kSide * kDepth), copy(kSide * kDepth), addends(kSide * kSide, 2), deep(2 * (kMaxProductDepth + 3), 3);
    Numbers<T> first(kSide * kSide), second(kSide * kSide), third(kSide * kDepth), fourth(4);
    const MatrixOf<T> tall = Dense(x.data(), kSide, kDepth), addend = Dense(addends.data(), kSide, kSide);
    const MatrixOf<T> results[] = {Dense(first.data(), kSide, kSide), Dense(second.data(), kSide, kSide),
                                   Dense(fourth.data(), 2, 2), Dense(third.data(), kDepth, kSide)};
    const ProductOf<T> all[] = {
        Gram(Plain(tall)).Times(257).Plus(-3, addend).PlusIdentity(0.5f),
        Product(Plain(tall), Plain(Dense(copy.data(), kSide, kDepth)).Transpose()).Symmetric().PlusIdentity(-7),
        Gram(Plain(Dense(deep.data(), kMaxProductDepth + 3, 2)).Transpose()),
        // This one reads the second's result.
        Product(Plain(tall).Transpose(), Plain(results[1])).Times(0.25f),
    };

    MatrixTiling tiling;
    const auto& platform = *platform_ascendc::PlatformAscendCManager::GetInstance("Ascend910B1");
    const MatrixLaunch planned = TileProducts(platform, {matrixCores, dtype, kSide}, tiling);
    const std::unique_ptr<uint8_t[]> workspace(new uint8_t[planned.workspaceBytes]);
    sim::Launch launch;
    launch.blockDim = planned.blocks;
    launch.workspace = workspace.get();
    launch.workspaceBytes = planned.workspaceBytes;
    launch.kernel = [&] {
        TPipe pipe;
        MatrixUnitOf<T> unit;
        REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), unit, &tiling.cube);
        Products<T> products(pipe, unit, {tiling, launch.workspace});
        const Crew crew = Crew::All(tiling.workers);
        for (Stage stage(crew); stage.NextPass();) {
            for (int i = 0; i < 3; ++i) products.Multiply(stage, results[i], all[i]);
        }
        for (Stage stage(crew); stage.NextPass();) products.Multiply(stage, results[3], all[3]);
    };
    CHECK_EQ(sim::Run(launch).value_or(""), "");
    for (int i = 0; i < 4; ++i) CheckResult(results[i], all[i]);
}

}  // namespace

TEST(TiledProductsAddTheirTermsAndRoundOnce) {
    CheckProducts<float>(DataType::DT_FLOAT, 1);
    CheckProducts<half>(DataType::DT_FLOAT16, 2);
    CheckProducts<bfloat16_t>(DataType::DT_BF16, 5);
}
