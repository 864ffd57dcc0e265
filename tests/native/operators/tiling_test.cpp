// Inference and tiling, with no memory. The cores' shares must cover every element once, evenly, and fit in UB.
#include <algorithm>
#include <vector>

#include "ascendstep/dry_run.h"
#include "ascendstep/soc.h"
#include "check.h"
#include "elementwise/core_range.h"
#include "generated/apply_adam_w_tiling.h"
#include "generated/dropout_do_mask_tiling.h"
#include "generated/dropout_gen_mask_v2_tiling.h"
#include "generated/multi_mp_sgd_update_tiling.h"

using namespace ascendstep;

namespace {

constexpr int64_t kSizes[] = {1, 255, 257, 49151, 294911, 294913, (int64_t{1} << 31) + 1, (int64_t{1} << 32) + 1};
constexpr ge::DataType kDtypes[] = {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16};

void CheckCovers(const WorkSplit& split, uint32_t cores, int64_t elements, const Soc& soc) {
    CHECK(cores >= 1 && cores <= soc.vectorCores);
    if (elements >= kGranule / 2 * soc.vectorCores * soc.vectorCores) CHECK_EQ(cores, soc.vectorCores);
    CHECK(split.tileBuffers * split.tileBytes + split.scratchBytes <= 184 * 1024);
    int64_t covered = 0;
    for (uint32_t core = 0; core < cores; ++core) {
        const Range range = CoreRange(split, core);
        CHECK_EQ(range.begin, covered);
        CHECK_EQ(range.begin % kGranule, 0);
        CHECK(range.end > range.begin && range.end - range.begin <= elements / cores + 2 * kGranule);
        covered = range.end;
    }
    CHECK_EQ(covered, elements);
}

template <typename Body>
void ForEachCase(const Body& body) {
    for (const Soc& soc : kSocs) {
        for (const ge::DataType dtype : kDtypes) {
            for (const int64_t elements : kSizes) body(soc, dtype, elements);
        }
    }
}

int64_t MaskBytes(int64_t elements) { return (elements + 127) / 128 * 16; }

DryCall SgdCall(const std::vector<int64_t>& sizes, ge::DataType dtype) {
    std::vector<TensorType> low;
    std::vector<TensorType> wide;
    for (const int64_t size : sizes) {
        low.push_back({{size}, dtype});
        wide.push_back({{size}, ge::DT_FLOAT});
    }
    const gert::TypedContinuousVector<float> rates(std::vector<float>(sizes.size(), 0.1f));
    return {"AscendstepMultiMpSgdUpdate", {low, low, wide, wide}, {true, rates, rates, 0.9f, 1.0f, -1.0f}};
}

}  // namespace

TEST(AdamWCoversEveryElement) {
    ForEachCase([](const Soc& soc, ge::DataType dtype, int64_t elements) {
        const std::vector<TensorType> full{{{elements}, dtype}};
        const std::vector<TensorType> one{{{1}, dtype}};
        const DryCall call{"AscendstepApplyAdamW",
                           {full, full, full, one, one, one, one, one, one, one, full, full},
                           {true, true, false}};
        const Tiling tiling = RunTiling(call, soc.name);
        CheckCovers(tiling.As<ApplyAdamWTiling>().split, tiling.blockDim, elements, soc);
    });
}

TEST(DoMaskCoversEveryElement) {
    ForEachCase([](const Soc& soc, ge::DataType dtype, int64_t elements) {
        const DryCall call{"AscendstepDropoutDoMask",
                           {{{{elements}, dtype}}, {{{MaskBytes(elements)}, ge::DT_UINT8}}},
                           {0.5f, 2.0f, false, false}};
        const Tiling tiling = RunTiling(call, soc.name);
        CheckCovers(tiling.As<DropoutDoMaskTiling>().split, tiling.blockDim, elements, soc);
    });
}

TEST(GenMaskCoversEveryCounter) {
    ForEachCase([](const Soc& soc, ge::DataType, int64_t elements) {
        const DryCall call{"AscendstepDropoutGenMaskV2",
                           {{{{MaskBytes(elements)}, ge::DT_UINT8}}},
                           {0.5f, int64_t{0}, int64_t{0}, int64_t{23}, int64_t{1}}};
        const Tiling tiling = RunTiling(call, soc.name);
        CheckCovers(tiling.As<DropoutGenMaskV2Tiling>().split, tiling.blockDim, 2 * MaskBytes(elements), soc);
    });
}

TEST(SgdBalancesByElementsAndCoversEveryTensor) {
    ForEachCase([](const Soc& soc, ge::DataType dtype, int64_t elements) {
        const std::vector<int64_t> sizes{3, elements, 0, 700, 1};
        const Tiling tiling = RunTiling(SgdCall(sizes, dtype), soc.name);
        const ListSplit split = tiling.As<MultiMpSgdUpdateTiling>().split;
        CheckCovers(split.work, tiling.blockDim, split.work.elements, soc);

        std::vector<int64_t> covered(sizes.size());
        for (uint32_t core = 0; core < tiling.blockDim; ++core) {
            for (ListWalk walk(split, core); walk.Next();) {
                CHECK_EQ(walk.Part().begin, covered[walk.Index()]);
                covered[walk.Index()] = walk.Part().end;
            }
        }
        CHECK(covered == sizes);
    });
}

TEST(OutputsAreInferredFromInputs) {
    const std::vector<TensorType> matrix{{{3, 5}, ge::DT_BF16}};
    const std::vector<TensorType> one{{{1}, ge::DT_BF16}};
    const std::vector<TensorType> mask{{{16}, ge::DT_UINT8}};
    const DryCall adamW{"AscendstepApplyAdamW",
                        {matrix, matrix, matrix, one, one, one, one, one, one, one, matrix, {}},
                        {false, false, false}};
    CHECK(InferOutputs(adamW) == Parameters({matrix, matrix, matrix}));
    CHECK(InferOutputs({"AscendstepDropoutDoMask", {matrix, mask}, {0.5f, 2.0f, false, false}}) == Parameters{matrix});
    const int64_t zero = 0;
    CHECK(InferOutputs({"AscendstepDropoutGenMaskV2", {mask}, {0.5f, zero, zero, zero, zero}}) == Parameters{mask});
    const DryCall sgd = SgdCall({3, 0, 7}, ge::DT_FLOAT16);
    CHECK(InferOutputs(sgd) == Parameters({sgd.inputs[0], sgd.inputs[2], sgd.inputs[3]}));
}
