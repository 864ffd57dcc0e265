#include "splitter.h"

#include <algorithm>

#include "tiling/platform/platform_ascendc.h"

// Below this, starting another core costs more than it saves. The build for device `cpu` sets its own.
#ifndef ASCENDSTEP_MIN_ELEMENTS_PER_CORE
#define ASCENDSTEP_MIN_ELEMENTS_PER_CORE 1024
#endif

namespace ascendstep {
namespace {

// Select uses the top of UB, and the size that the platform reports does not allow for that.
constexpr uint64_t kSelectScratchBytes = 8 * 1024;
// Some vector calls count their 64-float repeats in 8 bits.
constexpr int64_t kMaxTileLength = 255 * 64 / kGranule * kGranule;

int64_t CeilDivide(int64_t value, int64_t unit) { return value / unit + (value % unit != 0 ? 1 : 0); }

int64_t LongestTile(const platform_ascendc::PlatformAscendC& platform, Footprint footprint) {
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    const uint64_t taken = kSelectScratchBytes + footprint.ownBytes;
    if (ubBytes <= taken) return 0;
    const uint64_t bits = kTileBuffers * footprint.streamBits + 32 * (footprint.scratchVectors + footprint.ownVectors);
    const auto fitting = static_cast<int64_t>((ubBytes - taken) * 8 / bits);
    return std::min(fitting / kGranule * kGranule, kMaxTileLength);
}

}  // namespace

ge::graphStatus SplitWork(gert::TilingContext& context, int64_t elements, Footprint footprint, WorkSplit& split) {
    const platform_ascendc::PlatformAscendC platform(context.GetPlatformInfo());
    const int64_t available = platform.GetCoreNumAiv();
    const int64_t tileLength = LongestTile(platform, footprint);
    size_t* workspaces = context.GetWorkspaceSizes(1);
    if (elements < 0 || available == 0 || tileLength == 0 || workspaces == nullptr) return ge::GRAPH_FAILED;

    const int64_t worthwhile = std::max<int64_t>(elements / ASCENDSTEP_MIN_ELEMENTS_PER_CORE, 1);
    const int64_t cores = std::min(worthwhile, available);
    const int64_t granules = CeilDivide(elements, kGranule);
    split = WorkSplit{};
    split.elements = elements;
    split.granulesPerCore = granules / cores;
    split.coresWithExtraGranule = granules % cores;
    split.tileLength = static_cast<uint32_t>(tileLength);
    split.tileBytes = split.tileLength * footprint.streamBits / 8;
    split.scratchBytes = split.tileLength * footprint.scratchVectors * sizeof(float);
    workspaces[0] = 0;
    return context.SetBlockDim(static_cast<uint32_t>(cores));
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
    return SplitWork(context, granules * kGranule, footprint, split.work);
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
