// The argument of a TilingParse function, which fills an operator's compile info before tiling.
#pragma once

#include "extended_kernel_context.h"
#include "platform/platform_infos_def.h"

namespace gert {

class TilingParseContext : public ExtendedKernelContext {
public:
    TilingParseContext(const ascendstep::Node& node, fe::PlatFormInfos& platform, void* compileInfo)
        : ExtendedKernelContext(node), platform_(platform), compileInfo_(compileInfo) {}

    fe::PlatFormInfos* GetPlatformInfo() const { return &platform_; }
    // An Ascend C kernel's build leaves nothing here.
    const ge::char_t* GetCompiledJson() const { return "{}"; }

    template <typename T>
    T* GetCompiledInfo() {
        return static_cast<T*>(compileInfo_);
    }

private:
    fe::PlatFormInfos& platform_;
    void* compileInfo_;
};

}  // namespace gert
