// The host's tiling.
#include <cstddef>

#include "rig.h"

using matmul_tiling::DataType;
using matmul_tiling::MultiCoreMatmulTiling;

// As measured on CANN 8.1's header.
static_assert(offsetof(TCubeTiling, baseM) == 32 && offsetof(TCubeTiling, stepKa) == 104 &&
              offsetof(TCubeTiling, dbL0A) == 120 && offsetof(TCubeTiling, BatchNum) == 192);

template <typename Input>
static void CheckTilingsAreLegal(DataType type) {
    for (const int m : {1, 17, 128, 50000}) {
        for (const int n : {1, 100, 4097}) {
            for (const int k : {1, 24, 60000}) {
                auto tiler = TilerFor<MultiCoreMatmulTiling>(m, n, k, type);
                tiler.SetDim(m % 2 ? 48 : 5);
                tiler.EnableBias(n % 2);
                const TCubeTiling t = TilingOf(std::move(tiler));
                CHECK_EQ(Ceil(m, t.singleCoreM) * Ceil(n, t.singleCoreN), static_cast<uint32_t>(t.usedCoreNum));
                CHECK(t.usedCoreNum <= (m % 2 ? 48 : 5) && t.singleCoreK == k);
                const auto kernel = [&] {
                    TPipe pipe;
                    Matmul<InMemory<Input, true>, InMemory<Input>, InMemory<float>, InMemory<float>, CFG_MDL> mm;
                    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
                };
                CHECK_EQ(Launch(kernel), "");
            }
        }
    }
}

TEST(EveryTilingPassesTheKernelsChecks) {
    CheckTilingsAreLegal<float>(DataType::DT_FLOAT);
    CheckTilingsAreLegal<half>(DataType::DT_FLOAT16);
}

TEST(TheTilingKeepsWhatWasFixed) {
    auto tiler = TilerFor<MultiCoreMatmulTiling>(512, 640, 256, DataType::DT_FLOAT16);
    tiler.SetDim(4);
    CHECK_EQ(tiler.SetFixSplit(256, 128, 128), 0);
    tiler.SetSingleShape(256, 320);
    const TCubeTiling t = TilingOf(std::move(tiler));
    CHECK((std::array{t.baseM, t.baseN, t.baseK, t.dbL0A, t.dbL0B} == std::array{256, 128, 128, 1, 2}));
    CHECK((std::array{t.singleCoreM, t.singleCoreN, t.usedCoreNum} == std::array{256, 320, 4}));
}

TEST(EitherShapeStandsInForTheOther) {
    for (const bool setsOrgShape : {false, true}) {
        matmul_tiling::MatmulApiTiling tiler;
        setsOrgShape ? tiler.SetOrgShape(3, 5, 7) : tiler.SetShape(3, 5, 7);
        const TCubeTiling t = TilingOf(std::move(tiler));
        CHECK(
            (std::array{t.M, t.N, t.Kb, t.singleCoreM, t.singleCoreN, t.singleCoreK} == std::array{3, 5, 7, 3, 5, 7}));
    }
}

TEST(ImpossibleTilingsAreRefused) {
    using Spoil = void (*)(MultiCoreMatmulTiling&);
    for (const Spoil spoil : std::initializer_list<Spoil>{
             [](auto& t) { t.SetShape(0, 64, 64); },
             [](auto& t) { t.SetDim(0); },
             [](auto& t) { t.SetSingleShape(16, 16); },
             [](auto& t) { t.SetFixSplit(256, 256); },
             [](auto& t) { t.SetFixSplit(128, 128, 256); },
             [](auto& t) { t.SetBufferSpace(1024); },
             [](auto& t) { t.SetBType({}, {}, DataType::DT_FLOAT16); },
             [](auto& t) { t.SetCType({}, {}, DataType::DT_FLOAT16); },
         }) {
        auto tiler = TilerFor<MultiCoreMatmulTiling>(64, 64, 64);
        TCubeTiling tiling;
        CHECK_EQ(tiler.GetTiling(tiling), 0);
        spoil(tiler);
        CHECK_EQ(tiler.GetTiling(tiling), -1);
    }
    CHECK_EQ(TilerFor(1, 1, 1).SetFixSplit(24), -1);
    CHECK_EQ(TilerFor(1, 1, 1).SetOrgShape(1, 0, 1), -1);
}
