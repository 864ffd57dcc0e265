// Behind tikicpulib.h, and the end of every direct launch.
#include <cstdlib>
#include <memory>
#include <new>
#include <set>

#include "ascendstep/launch.h"
#include "report.h"
#include "tikicpulib.h"

namespace {

// As aclrtMalloc aligns, so that two allocations never share a cache line.
constexpr std::align_val_t kAlignment{512};
// NaN in every float type.
constexpr int kGarbage = 0xFF;

KernelMode kernelMode = KernelMode::AIV_MODE;
uint64_t tilingKey = 0;
std::set<void*> allocated;

[[noreturn]] void Exit(const std::string& message) {
    std::fflush(stdout);
    std::fprintf(stderr, "ascendstep: %s\n", message.c_str());
    std::exit(EXIT_FAILURE);
}

const ascendstep::Soc* ChosenSoc() {
    constexpr std::string_view kPrefix = "sim:";
    const char* variable = std::getenv("ASCENDSTEP_DEVICE");
    const std::string device = variable ? variable : "";
    if (device.rfind(kPrefix, 0) != 0) return &ascendstep::kSocs[0];
    const ascendstep::Soc* soc = ascendstep::FindSoc(device.substr(kPrefix.size()));
    if (!soc) Exit("ASCENDSTEP_DEVICE is " + device + ", which names no simulated chip");
    return soc;
}

}  // namespace

void* AscendC::GmAlloc(size_t bytes) {
    void* address = operator new(bytes, kAlignment);
    std::memset(address, kGarbage, bytes);
    ascendstep::sim::RegisterGlobal(address, bytes);
    allocated.insert(address);
    return address;
}

void AscendC::GmFree(void* address) {
    if (!address) return;
    if (!allocated.erase(address)) Exit("GmFree is given memory that is not from GmAlloc, or was freed already");
    ascendstep::sim::UnregisterGlobal(address);
    operator delete(address, kAlignment);
}

void AscendC::SetKernelMode(KernelMode mode) { kernelMode = mode; }

namespace ascendstep::aicore {

void SetTilingKey(uint64_t key) { tilingKey = key; }

void RunForDebugging(sim::Launch launch) {
    if (kernelMode == KernelMode::AIC_MODE) Exit("AIC_MODE is not simulated: a kernel's body runs on vector cores");
    launch.soc = ChosenSoc();
    launch.tilingKey = tilingKey;
    launch.coresPerBlock = kernelMode == KernelMode::MIX_MODE ? 2 : 1;
    sim::RunOrExit(std::move(launch));
}

}  // namespace ascendstep::aicore

void ascendstep::sim::RunOrExit(Launch launch) {
    const std::unique_ptr<uint8_t[]> systemWorkspace(new uint8_t[kSystemWorkspaceBytes]);
    launch.separateSystemWorkspace = systemWorkspace.get();
    if (const auto report = Run(launch)) Exit(*report);
}
