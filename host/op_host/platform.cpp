#include <deque>

#include "backends/backend.h"

namespace platform_ascendc {

uint32_t PlatformAscendC::GetCoreNum() const { return GetCoreNumAiv(); }

uint32_t PlatformAscendC::GetCoreNumAic() const { return platformInfo_->matrixCores; }

uint32_t PlatformAscendC::GetCoreNumAiv() const { return platformInfo_->vectorCores; }

uint32_t PlatformAscendC::CalcTschBlockDim(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const {
    if (aicCoreNum == 0 || aivCoreNum < aicCoreNum) return sliceNum;
    const uint32_t slicesPerBlock = aivCoreNum / aicCoreNum;
    return (sliceNum + slicesPerBlock - 1) / slicesPerBlock;
}

uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const { return platformInfo_->systemWorkspaceBytes; }

void PlatformAscendC::GetCoreMemSize(const CoreMemType& memType, uint64_t& size) const {
    const ascendstep::Soc& soc = platformInfo_->soc ? *platformInfo_->soc : ascendstep::kSocs[0];
    constexpr uint64_t kKiB = 1024;
    // CANN 9.1 keeps back the last 256 bytes of UB.
    constexpr uint64_t kUbReported = ascendstep::kUbBytes - 256;
    const uint64_t l2 = soc.l2Mebibytes * kKiB * kKiB;
    const uint64_t hbm = soc.hbmGibibytes * kKiB * kKiB * kKiB;
    const uint64_t sizes[] = {64 * kKiB, 64 * kKiB, 128 * kKiB, 512 * kKiB, l2, kUbReported, hbm, 2 * kKiB, kKiB, 0};
    size = sizes[static_cast<int>(memType)];
}

SocVersion PlatformAscendC::GetSocVersion() const { return SocVersion::ASCEND910B; }

PlatformAscendC* PlatformAscendCManager::GetInstance(const char* name) {
    struct Chip {
        explicit Chip(const ascendstep::Soc& soc) : infos(fe::PlatFormInfos::Of(soc)) {}
        fe::PlatFormInfos infos;
        PlatformAscendC platform{&infos};
    };
    static std::deque<Chip> chips(std::begin(ascendstep::kSocs), std::end(ascendstep::kSocs));
    const ascendstep::Soc* soc = name ? ascendstep::FindSoc(name) : ascendstep::kSocs;
    return soc ? &chips[soc - ascendstep::kSocs].platform : nullptr;
}

}  // namespace platform_ascendc

void fe::PlatFormInfos::GetLocalMemSize(const LocalMemType& type, uint64_t& size) {
    using platform_ascendc::CoreMemType;
    platform_ascendc::PlatformAscendC(this).GetCoreMemSize(static_cast<CoreMemType>(type), size);
    if (type == LocalMemType::UB) size = ascendstep::kUbBytes;
}

bool fe::PlatFormInfos::GetPlatformRes(const std::string& label, const std::string& key, std::string& value) {
    const std::pair<const char*, std::string> entries[] = {
        {"version/SoC_version", Name()},
        {"version/Short_SoC_version", IsA3() ? "Ascend910_93" : "Ascend910B"},
        {"SoCInfo/ai_core_cnt", std::to_string(matrixCores)},
        {"SoCInfo/cube_core_cnt", std::to_string(matrixCores)},
        {"SoCInfo/vector_core_cnt", std::to_string(vectorCores)},
        {"SoCInfo/cube_vector_combine", "split"},
    };
    for (const auto& [name, text] : entries) {
        if (label + "/" + key != name) continue;
        value = text;
        return true;
    }
    return false;
}
