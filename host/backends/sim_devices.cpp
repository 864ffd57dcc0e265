// Device `sim`: which chips there are, and how a kernel runs on one.
#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "acl/context.h"
#include "acl/handles.h"
#include "acl/socs.h"
#include "ascendstep/launch.h"
#include "backends/backend.h"
#include "backends/sim_devices.h"

namespace ascendstep::backend {
namespace {

constexpr uint64_t kMaxDevices = 64;

const char* Setting(const char* variable) {
    const char* text = std::getenv(variable);
    return text && *text ? text : nullptr;
}

std::optional<uint64_t> NumberSetting(const char* variable, uint64_t limit) {
    const char* text = Setting(variable);
    if (!text) return std::nullopt;
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text, text + std::strlen(text), number);
    if (error != std::errc() || *end || number > limit) {
        Fail(ACL_ERROR_INVALID_PARAM, variable, " is \"", text, "\", but must be a whole number up to ", limit);
    }
    return number;
}

// The environment is read at first use.
struct Machine {
    const uint32_t count = NumberSetting("ASCENDSTEP_SIM_DEVICES", kMaxDevices).value_or(1);
    const std::optional<uint64_t> memoryBytes = NumberSetting("ASCENDSTEP_SIM_MEMORY", uint64_t{1} << 48);
    // Those after the first `count` were made on request.
    std::vector<const Soc*> devices{count,
                                    Setting("ASCENDSTEP_SIM_SOC") ? &SocNamed(Setting("ASCENDSTEP_SIM_SOC")) : kSocs};
};

// Lets kernels read a launch's tiling data and list descriptors.
class GlobalArguments {
public:
    explicit GlobalArguments(std::vector<uint64_t>& words) : words_(words.data()) {
        sim::RegisterGlobal(words_, words.size() * sizeof(uint64_t));
    }
    GlobalArguments(const GlobalArguments&) = delete;
    ~GlobalArguments() { sim::UnregisterGlobal(words_); }

private:
    uint64_t* words_;
};

}  // namespace

const bool kSeparateDevice = true;

uint32_t DeviceCount() { return Global<Machine>().count; }

fe::PlatFormInfos Platform(int32_t device) {
    const Machine& machine = Global<Machine>();
    const auto lock = LockTables();
    if (static_cast<size_t>(device) >= machine.devices.size()) {
        Fail(ACL_ERROR_RT_INVALID_DEVICEID, "there is no device ", device, "; the simulator has ", machine.count,
             " (set by ASCENDSTEP_SIM_DEVICES)");
    }
    return fe::PlatFormInfos::Of(*machine.devices[device]);
}

int32_t DeviceOfSoc(const Soc& soc) {
    std::vector<const Soc*>& devices = Global<Machine>().devices;
    const auto lock = LockTables();
    const size_t device = std::find(devices.begin(), devices.end(), &soc) - devices.begin();
    if (device == devices.size()) devices.push_back(&soc);
    return static_cast<int32_t>(device);
}

size_t MemoryCapacity(int32_t device) {
    return Global<Machine>().memoryBytes.value_or(uint64_t{Platform(device).soc->hbmGibibytes} << 30);
}

void Run(KernelCall& call) {
    const GlobalArguments registered(call.argumentData);
    sim::Launch launch;
    launch.kernelName = call.name;
    launch.soc = Platform(call.device).soc;
    launch.blockDim = call.blockDim;
    launch.tilingKey = call.tilingKey;
    launch.workspace = call.workspace;
    launch.workspaceBytes = call.workspaceBytes;
    launch.autoSync = call.kernel.autoSync;
    launch.strict = call.kernel.strict;
    launch.waivers = call.kernel.waivers;
    for (const KernelTensor& each : call.tensors) {
        launch.tensors.push_back({each.name, each.data, each.bytes, each.endsStorage});
    }
    launch.kernel = [&] { call.kernel.entry(call.arguments.data()); };
    if (const auto report = sim::Run(launch)) throw Failure(ACL_ERROR_RT_AICORE_EXCEPTION, *report);
}

}  // namespace ascendstep::backend

// A launch with chevrons has no status to return.
void ascendstep::sim::EnqueueOrExit(Launch launch, void* stream) {
    try {
        const std::shared_ptr<Stream> queue = StreamForWork(stream);
        launch.soc = backend::Platform(queue->device).soc;
        queue->Enqueue([launch] { RunOrExit(launch); });
    } catch (const Failure& failure) {
        std::fprintf(stderr, "ascendstep: cannot launch %s: %s\n", launch.kernelName, failure.what());
        std::exit(EXIT_FAILURE);
    }
}
