// What a tiling function knows of its device. The methods are CANN's; the data members are the simulator's.
#pragma once

#include <cstdint>
#include <string>

#include "ascendstep/soc.h"

namespace fe {

enum class LocalMemType { L0_A = 0, L0_B = 1, L0_C = 2, L1 = 3, L2 = 4, UB = 5, HBM = 6, RESERVED };

class __attribute__((visibility("default"))) PlatFormInfos {
public:
    uint32_t GetCoreNum() const { return vectorCores; }
    uint32_t GetCoreNumByType(const std::string& type) const {
        return type == "VectorCore" ? vectorCores : matrixCores;
    }
    void GetLocalMemSize(const LocalMemType& type, uint64_t& size);
    // An entry of the chip's description. False for one that the simulator lacks.
    bool GetPlatformRes(const std::string& label, const std::string& key, std::string& value);
    bool GetPlatformResWithLock(const std::string& label, const std::string& key, std::string& value) {
        return GetPlatformRes(label, key, value);
    }

    // Null on `cpu`.
    const ascendstep::Soc* soc;
    uint32_t matrixCores;
    uint32_t vectorCores;
    uint32_t systemWorkspaceBytes;

    static PlatFormInfos Of(const ascendstep::Soc& soc) {
        return {&soc, soc.matrixCores, soc.vectorCores, ascendstep::kSystemWorkspaceBytes};
    }
    const char* Name() const { return soc ? soc->name : "CPU"; }
    bool IsA3() const { return soc && std::string_view(soc->name).find("910_93") != std::string_view::npos; }
};

}  // namespace fe
