// Short ways to ask about the chip, from a TilingContext or a TilingParseContext.
#pragma once

#include "exe_graph/runtime/tiling_context.h"
#include "exe_graph/runtime/tiling_parse_context.h"
#include "op_common/log/log.h"
#include "tiling/platform/platform_ascendc.h"

namespace Ops::Base {

template <typename Context>
uint32_t GetAivCoreNum(const Context* context) {
    return context->GetPlatformInfo()->vectorCores;
}

template <typename Context>
uint32_t GetAicCoreNum(const Context* context) {
    return context->GetPlatformInfo()->matrixCores;
}

template <typename Context>
uint32_t GetWorkspaceSize(const Context* context) {
    return context->GetPlatformInfo()->systemWorkspaceBytes;
}

template <typename Context>
uint32_t GetUbSize(const Context* context) {
    uint64_t size = 0;
    context->GetPlatformInfo()->GetLocalMemSize(fe::LocalMemType::UB, size);
    return size;
}

inline uint32_t GetUbBlockSize(const void*) { return 32; }
inline uint32_t GetVRegSize(const void*) { return 256; }
inline uint32_t GetCacheLineSize(const void*) { return 256; }
inline uint32_t GetSectorCacheLineSize(const void*) { return 128; }

}  // namespace Ops::Base
