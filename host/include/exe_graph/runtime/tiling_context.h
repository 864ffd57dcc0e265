// The argument of an OpDef's tiling function.
#pragma once

#include "ascendstep/tiling.h"
#include "extended_kernel_context.h"
#include "platform/platform_infos_def.h"
#include "tiling_data.h"

namespace gert {

class TilingContext : public ExtendedKernelContext {
public:
    TilingContext(const ascendstep::Node& node, fe::PlatFormInfos& platform, ascendstep::Tiling& tiling,
                  TilingData& data, const void* compileInfo)
        : ExtendedKernelContext(node), platform_(platform), tiling_(tiling), data_(data), compileInfo_(compileInfo) {}

    const void* GetCompileInfo() const { return compileInfo_; }
    template <typename T>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(compileInfo_);
    }
    int32_t GetDeterministic() const { return 0; }

    fe::PlatFormInfos* GetPlatformInfo() const { return &platform_; }

    const StorageShape* GetInputShape(const size_t index) const { return node_.inputs.At(index); }
    const StorageShape* GetRequiredInputShape(const size_t irIndex) const { return node_.inputs.At(irIndex, 0); }
    const StorageShape* GetOptionalInputShape(const size_t irIndex) const { return node_.inputs.At(irIndex, 0); }
    const StorageShape* GetDynamicInputShape(const size_t irIndex, const size_t relativeIndex) const {
        return node_.inputs.At(irIndex, relativeIndex);
    }
    const StorageShape* GetOutputShape(const size_t index) const { return node_.outputs.At(index); }

    uint64_t GetTilingKey() const { return tiling_.key; }
    uint32_t GetBlockDim() const { return tiling_.blockDim; }
    uint32_t GetScheduleMode() const { return tiling_.scheduleMode; }
    ge::graphStatus SetTilingKey(const uint64_t key) { return Set(tiling_.key, key); }
    ge::graphStatus SetBlockDim(const uint32_t blockDim) { return Set(tiling_.blockDim, blockDim); }
    uint32_t GetSimdNumBlocks() const { return GetBlockDim(); }
    ge::graphStatus SetSimdNumBlocks(const uint32_t blocks) { return SetBlockDim(blocks); }
    // Neither has an effect on an aclnn call for Atlas A2 or A3.
    ge::graphStatus SetNeedAtomic(const bool) { return ge::GRAPH_SUCCESS; }
    ge::graphStatus SetLocalMemorySize(const uint32_t) { return ge::GRAPH_SUCCESS; }
    ge::graphStatus SetScheduleMode(const uint32_t mode) { return Set(tiling_.scheduleMode, mode); }

    // Null if T is too large. It starts as garbage.
    template <typename T>
    T* GetTilingData() {
        if (sizeof(T) > ascendstep::Tiling::kMaxDataBytes) return nullptr;
        data_.SetDataSize(sizeof(T));
        return static_cast<T*>(data_.GetData());
    }
    TilingData* GetRawTilingData() { return &data_; }

    // The kernel gets one workspace, so `count` is at most 1.
    size_t* GetWorkspaceSizes(const size_t count) { return count <= 1 ? &tiling_.workspaceBytes : nullptr; }
    size_t GetWorkspaceNum() const { return 1; }

private:
    template <typename T>
    static ge::graphStatus Set(T& field, T value) {
        field = value;
        return ge::GRAPH_SUCCESS;
    }

    fe::PlatFormInfos& platform_;
    ascendstep::Tiling& tiling_;
    TilingData& data_;
    const void* compileInfo_;
};

}  // namespace gert
