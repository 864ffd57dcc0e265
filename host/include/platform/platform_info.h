// The kind of chip, for host code that has no context to ask. It is always Atlas A2's.
#pragma once

#include <string>

#include "graph/ge_error_codes.h"
#include "platform/platform_infos_def.h"

namespace fe {

struct PlatformInfo {
    struct {
        std::string short_soc_version;
    } str_info;
};

struct OptionalInfo {};

class PlatformInfoManager {
public:
    static PlatformInfoManager& Instance() {
        static PlatformInfoManager manager;
        return manager;
    }

    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo&) {
        info.str_info.short_soc_version = "Ascend910B";
        return ge::GRAPH_SUCCESS;
    }
};

}  // namespace fe
