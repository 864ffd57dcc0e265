// The calls that concern the launch as a whole. A block is one thread, which also does its own matrix products.
#include <cstdlib>

#include "core.h"
#include "kernel_operator.h"
#include "product.h"

// The threads belong to the runtime, whose namespace is not renamed.
#pragma push_macro("ascendstep")
#undef ascendstep
#include "ascendstep/cpu_core.h"
namespace threads = ascendstep::cpu;
#pragma pop_macro("ascendstep")

namespace ascendstep::aicore {

void Stop(Violation violation) {
    std::fprintf(stderr, "ascendstep: %s on device cpu%s%s\n", violation.rule, violation.lines.c_str(),
                 violation.advice.c_str());
    std::abort();
}

bool Report(Severity, const Violation& violation) { Stop(violation); }

uint64_t TilingKey() { return threads::CurrentCore().tilingKey; }
bool TilingKeyIs(uint64_t key, Caller) { return key == TilingKey(); }
void DeclareKernelType(KernelMetaType) {}
void AwaitAllCores(const Site&) { threads::Barrier(); }
void AwaitCounters(const Site&, const Global&, const Local&, int32_t) { threads::Barrier(); }
void FlushScalarCache(const Global&, bool) {}

// A thread outlives its kernels, so each kernel's TPipe starts it afresh.
void OpenPipe(const Site& site, AscendC::TPipe* pipe) {
    Core& core = Core::Current();
    static_cast<Registers&>(core) = {};
    core.buffers.Open(site, pipe);
}

void ClosePipe(const Site& site, AscendC::TPipe* pipe) noexcept {
    Buffers& buffers = Core::Current().buffers;
    if (buffers.Owner() == pipe) buffers.Close(site);
}

void ConnectToMatrixCore(const Site&, const void*) {}
void DisconnectFromMatrixCore(const Site&) noexcept {}
void RequireMatrixCoreFree(const Site&) {}
void CheckMatmulTiling(const Site&, const MatmulObject&) {}
void SendSettings(const Site&, MatmulObject&) {}

void SendProduct(const Site&, MatmulObject& object, uint8_t atomic) {
    Product(object, atomic).Compute();
    object.pending = 0;
}

}  // namespace ascendstep::aicore

namespace AscendC {

// A block is one thread, whatever the kernel's type, and there is no system workspace.
int64_t GetBlockIdx() { return threads::CurrentCore().blockIndex; }
int64_t GetBlockNum() { return threads::CurrentCore().blockCount; }
int64_t GetTaskRation() { return 1; }
int64_t GetSubBlockIdx() { return 0; }
GM_ADDR GetSysWorkSpacePtr() { return nullptr; }
GM_ADDR GetUserWorkspace(GM_ADDR workspace) { return workspace; }

}  // namespace AscendC
