// What IterateAll computes, against three nested loops.
#include "rig.h"

namespace {

struct Request {
    int m, n, k;
    bool transposeA = false, transposeB = false;
    uint8_t atomic = 0;
    bool hasBias = false;
};

float AsFloat(float value) { return value; }
float AsFloat(bfloat16_t value) { return ToFloat(value); }

// Each operand is a corner of a wider matrix, with a pitch of its own.
template <typename Input, typename Output>
void CheckProduct(const Request& r) {
    const int orgM = r.m + 1, orgN = r.n + 2, orgKa = r.k + 3, orgKb = r.k + 4, orgKc = r.n + 5;
    Numbers<Input> a(orgM * orgKa, 1), b(orgN * orgKb, 2);
    Numbers<Output> c(r.m * orgKc, 3);
    Numbers<float> bias(r.n, 4);
    std::vector<float> expected;
    for (const Output value : c) expected.push_back(AsFloat(value));
    for (int i = 0; i < r.m; ++i) {
        for (int j = 0; j < r.n; ++j) {
            float sum = r.hasBias ? bias[j] : 0;
            for (int l = 0; l < r.k; ++l) {
                sum += AsFloat(a[r.transposeA ? l * orgM + i : i * orgKa + l]) *
                       AsFloat(b[r.transposeB ? j * orgKb + l : l * orgN + j]);
            }
            float& old = expected[i * orgKc + j];
            old = std::array{sum, old + sum, std::max(old, sum), std::min(old, sum)}[r.atomic];
        }
    }

    auto tiler = TilerFor(64, 64, 64);
    tiler.EnableBias(r.hasBias);
    const TCubeTiling tiling = TilingOf(std::move(tiler));
    const auto kernel = [&] {
        KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
        TPipe pipe;
        Matmul<InMemory<Input, true>, InMemory<Input, true>, InMemory<Output>, InMemory<float>> mm;
        REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
        mm.SetOrgShape(orgM, orgN, orgKa, orgKb, orgKc);
        mm.SetSingleShape(r.m, r.n, r.k);
        mm.SetTensorA(a.Tensor(), r.transposeA);
        mm.SetTensorB(b.Tensor(), r.transposeB);
        if (r.hasBias) mm.SetBias(bias.Tensor());
        mm.IterateAll(c.Tensor(), r.atomic);
        mm.End();
    };
    CHECK_EQ(Launch(kernel), "");
    for (size_t i = 0; i < c.size(); ++i) CHECK_EQ(AsFloat(c[i]), expected[i]);
}

using Plain = Matmul<InMemory<float>, InMemory<float>, InMemory<float>>;

}  // namespace

TEST(EveryTransposeOfAwkwardShapes) {
    for (const auto& [m, n, k] : {std::array{1, 1, 1}, {1, 9, 17}, {19, 1, 3}, {17, 33, 7}, {40, 70, 64}}) {
        for (const int flags : {0, 1, 2, 3}) CheckProduct<float, float>({m, n, k, (flags & 1) != 0, (flags & 2) != 0});
    }
}

TEST(AtomicsAndBias) {
    for (const uint8_t atomic : {0, 1, 2, 3}) {
        for (const bool hasBias : {false, true}) CheckProduct<float, float>({5, 18, 9, false, true, atomic, hasBias});
    }
}

TEST(SixteenBitTypes) {
    CheckProduct<half, float>({17, 9, 20, true, false});
    CheckProduct<half, half>({17, 9, 20, false, true, 1, true});
    CheckProduct<bfloat16_t, float>({17, 9, 20, true, true, 1});
    CheckProduct<bfloat16_t, bfloat16_t>({17, 9, 20});
}

// The square ones take another way through BLAS.
TEST(AMatrixTimesItsOwnTranspose) {
    constexpr int kPitch = 80, k = 21;
    const TCubeTiling tiling = TilingOf(TilerFor(kPitch, kPitch, kPitch));
    for (const auto& [m, n, transposesA] : {std::tuple{67, 67, false}, {67, 67, true}, {67, 70, true}}) {
        Numbers<> a(kPitch * kPitch), c(kPitch * kPitch, 2);
        const std::vector<float> before = c;
        const auto kernel = [&, m = m, n = n, transposesA = transposesA] {
            KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
            TPipe pipe;
            Matmul<InMemory<float, true>, InMemory<float, true>, InMemory<float>> mm;
            REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
            mm.SetSingleShape(m, n, k);
            mm.SetTensorA(a.Tensor(), transposesA);
            mm.SetTensorB(a.Tensor(), !transposesA);
            mm.IterateAll(c.Tensor());
        };
        CHECK_EQ(Launch(kernel), "");
        const int outer = transposesA ? 1 : kPitch, inner = transposesA ? kPitch : 1;
        for (int i = 0; i < kPitch * kPitch; ++i) {
            const int row = i / kPitch, column = i % kPitch;
            float sum = 0;
            for (int l = 0; l < k; ++l) sum += a[row * outer + l * inner] * a[column * outer + l * inner];
            CHECK_EQ(c[i], row < m && column < n ? sum : before[i]);
        }
    }
}

TEST(BiasHoldsForOneProductAndHf32Rounds) {
    Numbers<> a(1), b(1), bias(1), c(4);
    a[0] = 1 + 0x1p-11f;
    b[0] = 1;
    bias[0] = 2;
    auto tiler = TilerFor(1, 1, 1);
    tiler.EnableBias(true);
    const TCubeTiling tiling = TilingOf(std::move(tiler));
    const auto kernel = [&] {
        KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
        TPipe pipe;
        Plain mm;
        REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm);
        mm.Init(&tiling);
        mm.SetBias(bias.Tensor());
        for (int i = 0; i < 4; ++i) {
            if (i >= 2) mm.SetHF32(true, i - 2);
            mm.SetTensorA(a.Tensor());
            mm.SetTensorB(b.Tensor());
            mm.IterateAll(c.Tensor()[i]);
        }
    };
    CHECK_EQ(Launch(kernel), "");
    CHECK(c == std::vector({a[0] + 2, a[0], 1.0f, 1 + 0x1p-10f}));
}

// As the vendor's samples do it. With no declared type, each block has two vector cores.
TEST(TheMultiCoreTilingCoversTheProduct) {
    constexpr int m = 70, n = 50, k = 9;
    Numbers<> a(m * k, 1), b(k * n, 2), c(m * n, 3);
    auto tiler = TilerFor<matmul_tiling::MultiCoreMatmulTiling>(m, n, k);
    tiler.SetDim(8);
    const TCubeTiling t = TilingOf(std::move(tiler));
    CHECK(t.usedCoreNum > 4);
    const auto kernel = [&] {
        TPipe pipe;
        Plain mm;
        REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
        CHECK_EQ(GetBlockNum() * GetTaskRation(), 8);
        if (GetBlockIdx() >= t.usedCoreNum) return;
        const int row = GetBlockIdx() % Ceil(m, t.singleCoreM) * t.singleCoreM;
        const int column = GetBlockIdx() / Ceil(m, t.singleCoreM) * t.singleCoreN;
        mm.SetTensorA(a.Tensor()[row * k]);
        mm.SetTensorB(b.Tensor()[column]);
        mm.SetTail(std::min(t.singleCoreM, m - row), std::min(t.singleCoreN, n - column));
        mm.IterateAll(c.Tensor()[row * n + column]);
    };
    CHECK_EQ(Launch(kernel, 4), "");
    for (int i = 0; i < m * n; ++i) {
        float sum = 0;
        for (int l = 0; l < k; ++l) sum += a[i / n * k + l] * b[l * n + i % n];
        CHECK_EQ(c[i], sum);
    }
}
