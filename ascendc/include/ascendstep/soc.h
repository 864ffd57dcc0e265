// The chips that the simulator models.
#pragma once

#include <cstdint>
#include <string_view>

namespace ascendstep {

struct Soc {
    const char* name;
    uint32_t matrixCores;
    uint32_t vectorCores;
    uint32_t megahertz;
    uint32_t l2Mebibytes;
    uint32_t hbmGibibytes;
};

inline constexpr Soc kSocs[] = {
    {"Ascend910B1", 24, 48, 1850, 192, 64},    {"Ascend910B2", 24, 48, 1800, 192, 64},
    {"Ascend910B3", 20, 40, 1800, 192, 64},    {"Ascend910B4", 20, 40, 1500, 96, 32},
    {"Ascend910_9381", 24, 48, 1800, 192, 64}, {"Ascend910_9382", 24, 48, 1800, 192, 64},
    {"Ascend910_9391", 24, 48, 1850, 192, 64}, {"Ascend910_9392", 24, 48, 1850, 192, 64},
    {"Ascend910_9372", 20, 40, 1800, 192, 64}, {"Ascend910_9362", 20, 40, 1500, 168, 32},
};

inline constexpr uint32_t kUbBytes = 192 * 1024;
inline constexpr uint64_t kSystemWorkspaceBytes = 16 * 1024 * 1024;

constexpr const Soc* FindSoc(std::string_view name) {
    for (const Soc& soc : kSocs) {
        if (name == soc.name) return &soc;
    }
    return nullptr;
}

}  // namespace ascendstep
