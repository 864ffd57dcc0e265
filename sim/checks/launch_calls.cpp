// The calls that concern the launch as a whole, which device `cpu` answers in its own way.
#include "core.h"
#include "kernel_operator.h"

namespace ascendstep::aicore {

void Stop(Violation violation) { throw violation; }

bool Report(Severity severity, const Violation& violation) {
    const Core& core = Core::Current();
    const bool isWaived = core.grid.reports.Add(core.index, severity, violation);
    if (severity >= Severity::kUnsafe && !isWaived) throw Cancelled{};
    return isWaived;
}

uint64_t TilingKey() { return Core::Current().grid.launch.tilingKey; }
bool TilingKeyIs(uint64_t key, Caller caller) { return Core::Current().grid.TestKey({"TILING_KEY_IS", caller}, key); }
void DeclareKernelType(KernelMetaType type) { Core::Current().grid.DeclareType(type); }

void AwaitAllCores(const Site& site) {
    Core& core = Core::Current();
    if (core.grid.IsVectorOnly()) {
        Fail(rule::kDeadlock, site, {"is called by a kernel of type KERNEL_TYPE_AIV_ONLY"},
             {"declare KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0)"});
    }
    if (core.pipes.IsIgnored(site)) return;
    core.pipes.DrainAll();
    if (core.recorder) core.recorder->SyncAll(site);
    core.grid.SyncAll(site, core.index);
}

void OpenPipe(const Site& site, AscendC::TPipe* pipe) { Core::Current().buffers.Open(site, pipe); }

void ClosePipe(const Site& site, AscendC::TPipe* pipe) noexcept {
    Core& core = Core::Current();
    if (core.buffers.Owner() != pipe || std::uncaught_exceptions() > 0) return;
    try {
        core.buffers.Close(site);
    } catch (const Violation& violation) {
        core.grid.reports.Add(core.index, Severity::kFatal, violation);
    }
}

uintptr_t ReachableAddress(const void* pointer) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    if (address < sim::kFirstDeviceAddress) return address;
    const auto hostView = Core::Current().grid.launch.hostView;
    return hostView ? reinterpret_cast<uintptr_t>(hostView(pointer)) : address;
}

void WatchArgument(uintptr_t address) {
    if (const std::optional<Allocation> allocation = FindAllocation(address)) {
        Core::Current().grid.rawStores.Watch(*allocation);
    }
}

void FlushScalarCache(const Global& place, bool everyLine) {
    Core& core = Core::Current();
    if (everyLine) {
        core.grid.rawStores.NoteFlushOfAll();
        return core.grid.scalarCaches.FlushAll(core.index, core.grid.Phase());
    }
    core.grid.rawStores.Check(core, {place.address, place.address + 1});
    core.grid.scalarCaches.Flush(core.index, core.grid.Phase(), place.address);
}

}  // namespace ascendstep::aicore

namespace AscendC {

using aicore::Core;

int64_t GetBlockIdx() { return Core::Current().index; }
int64_t GetBlockNum() { return Core::Current().grid.launch.blockDim; }
int64_t GetTaskRation() { return Core::Current().grid.CoresPerBlock(); }
int64_t GetSubBlockIdx() { return GetBlockIdx() % GetTaskRation(); }

GM_ADDR GetSysWorkSpacePtr() {
    const ascendstep::sim::Launch& launch = Core::Current().grid.launch;
    return launch.separateSystemWorkspace ? launch.separateSystemWorkspace : launch.workspace;
}

// In CPU debugging the system's part is elsewhere, and the argument is all the user's.
GM_ADDR GetUserWorkspace(GM_ADDR workspace) {
    const auto system = reinterpret_cast<uintptr_t>(Core::Current().grid.launch.workspace);
    return system ? reinterpret_cast<GM_ADDR>(system + ascendstep::kSystemWorkspaceBytes) : workspace;
}

}  // namespace AscendC
