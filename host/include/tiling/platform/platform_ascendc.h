// What a tiling function may ask about the chip. Names, values and signatures are CANN's.
#pragma once

#include <cstdint>

namespace fe {
class PlatFormInfos;
}

namespace platform_ascendc {

enum class CoreMemType { L0_A = 0, L0_B = 1, L0_C = 2, L1 = 3, L2 = 4, UB = 5, HBM = 6, RESERVED };

enum class SocVersion { ASCEND910 = 0, ASCEND910B, ASCEND310P, ASCEND310B, RESERVED_VERSION = 99999 };

class __attribute__((visibility("default"))) PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos* platformInfo) : platformInfo_(platformInfo) {}

    // On A2 and A3 this counts the vector cores.
    uint32_t GetCoreNum() const;
    uint32_t GetCoreNumAic() const;
    uint32_t GetCoreNumAiv() const;
    // The block dim for `sliceNum` slices of work, in a kernel that uses this many cores of each kind.
    uint32_t CalcTschBlockDim(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const;
    uint32_t GetLibApiWorkSpaceSize() const;
    // The size of UB includes the part that library calls use as scratch.
    void GetCoreMemSize(const CoreMemType& memType, uint64_t& size) const;
    SocVersion GetSocVersion() const;

private:
    fe::PlatFormInfos* platformInfo_;
};

// For tiling outside an operator, as programs that launch a kernel directly do it.
class __attribute__((visibility("default"))) PlatformAscendCManager {
public:
    // Null if there is no such chip. Without a name, the first that the simulator lists.
    static PlatformAscendC* GetInstance(const char* customSocVersion = nullptr);
};

}  // namespace platform_ascendc
