#include "elementwise/splitter.h"

#include <algorithm>
#include <cmath>

#include "tiling/platform/platform_ascendc.h"

// No core is started for less. The build for device `cpu` sets its own.
#ifndef ASCENDSTEP_MIN_ELEMENTS_PER_CORE
#define ASCENDSTEP_MIN_ELEMENTS_PER_CORE 1024
#endif

namespace ascendstep {
namespace {

// Select uses the top of UB, and the size that the platform reports does not allow for that.
constexpr uint64_t kSelectScratchBytes = 8 * 1024;
// Some vector calls count their 64-float repeats in 8 bits.
constexpr int64_t kMaxTileLength = 255 * 64 / kGranule * kGranule;
// Each further tensor of a list waits for copies of its own. The unit is Footprint::effort's.
constexpr int64_t kEffortPerTensor = 8;
// Both halves of UB's banks.
constexpr int64_t kAllBanksBytes = 2 * kHalfOfBanksBytes;

int64_t CeilDivide(int64_t value, int64_t unit) { return value / unit + (value % unit != 0 ? 1 : 0); }

int64_t LongestTile(const platform_ascendc::PlatformAscendC& platform, Footprint footprint) {
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    const uint64_t padding = footprint.buffers * kAllBanksBytes + footprint.scratchVectors * kHalfOfBanksBytes;
    const uint64_t taken = kSelectScratchBytes + footprint.ownBytes + padding;
    if (ubBytes <= taken) return 0;
    const uint64_t bits =
        footprint.buffers * footprint.streamBits + 32 * (footprint.scratchVectors + footprint.ownVectors);
    const auto fitting = static_cast<int64_t>((ubBytes - taken) * 8 / bits);
    return std::min(fitting / kGranule * kGranule, kMaxTileLength);
}

// Counting time in the starts of a core, a launch takes cores + work / cores, which is least at the square root.
int64_t CoresWorthStarting(int64_t elements, int64_t tensors, Footprint footprint) {
    const int64_t work = CeilDivide(elements, kGranule) * footprint.effort + (tensors - 1) * kEffortPerTensor;
    const auto best = static_cast<int64_t>(std::sqrt(std::max<int64_t>(work, 1)));
    return std::clamp<int64_t>(elements / ASCENDSTEP_MIN_ELEMENTS_PER_CORE, 1, best);
}

// Smaller data may all stay in L2, where the next kernel will find it. Outputs need up to as much room again.
bool CrowdsL2(const platform_ascendc::PlatformAscendC& platform, int64_t elements, Footprint footprint) {
    uint64_t l2Bytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::L2, l2Bytes);
    return static_cast<uint64_t>(elements) > l2Bytes / 2 * 8 / footprint.streamBits;
}

ge::graphStatus Split(gert::TilingContext& context, int64_t elements, int64_t tensors, Footprint footprint,
                      WorkSplit& split) {
    const platform_ascendc::PlatformAscendC platform(context.GetPlatformInfo());
    const int64_t available = platform.GetCoreNumAiv();
    const int64_t tileLength = LongestTile(platform, footprint);
    size_t* workspaces = context.GetWorkspaceSizes(1);
    if (elements < 0 || available == 0 || tileLength == 0 || workspaces == nullptr) return ge::GRAPH_FAILED;

    const int64_t cores = std::min(CoresWorthStarting(elements, tensors, footprint), available);
    const int64_t granules = CeilDivide(elements, kGranule);
    split = WorkSplit{};
    split.elements = elements;
    split.granulesPerCore = granules / cores;
    split.coresWithExtraGranule = granules % cores;
    split.tileLength = static_cast<uint32_t>(tileLength);
    split.tileBuffers = footprint.buffers;
    split.tileBytes =
        static_cast<uint32_t>(CeilDivide(tileLength * footprint.streamBits / 8, kAllBanksBytes) * kAllBanksBytes);
    split.scratchBytes = footprint.scratchVectors * (split.tileLength * sizeof(float) + kHalfOfBanksBytes);
    split.readsBypassL2 = CrowdsL2(platform, elements, footprint);
    workspaces[0] = 0;
    return context.SetBlockDim(static_cast<uint32_t>(cores));
}

}  // namespace

ge::graphStatus SplitWork(gert::TilingContext& context, int64_t elements, Footprint footprint, WorkSplit& split) {
    return Split(context, elements, 1, footprint, split);
}

ge::graphStatus SplitList(gert::TilingContext& context, size_t list, Footprint footprint, ListSplit& split) {
    const auto* instances = context.GetIrInputInstanceInfo(list);
    if (instances == nullptr || instances->GetInstanceNum() > kMaxListLength) return ge::GRAPH_FAILED;
    split = ListSplit{};
    split.tensors = static_cast<int64_t>(instances->GetInstanceNum());
    int64_t granules = 0;
    for (int64_t i = 0; i < split.tensors; ++i) {
        split.elements[i] = context.GetDynamicInputShape(list, i)->GetStorageShape().GetShapeSize();
        granules += CeilDivide(split.elements[i], kGranule);
    }
    return Split(context, granules * kGranule, split.tensors, footprint, split.work);
}

ge::graphStatus LetCoresMeet(gert::TilingContext& context, size_t sharedBytes) {
    const platform_ascendc::PlatformAscendC platform(context.GetPlatformInfo());
    context.GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + sharedBytes;
    return StartCoresTogether(context);
}

ge::graphStatus StartCoresTogether(gert::TilingContext& context) {
    // Otherwise kernels on two streams could each take some of the cores, and wait for the rest for ever.
    constexpr uint32_t kStartAllCoresAtOnce = 1;
    return context.SetScheduleMode(kStartAllCoresAtOnce);
}

uint32_t KeyByDtype(gert::TilingContext& context) {
    const ge::DataType dtype = context.GetInputDesc(0)->GetDataType();
    context.SetTilingKey(dtype == ge::DT_FLOAT ? kKeyFloat32 : dtype == ge::DT_FLOAT16 ? kKeyFloat16 : kKeyBfloat16);
    return dtype == ge::DT_FLOAT ? 32 : 16;
}

}  // namespace ascendstep
