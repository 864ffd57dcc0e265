// The launch, and what orders work. A thread does one thing at a time, so flags and pipe barriers are nothing.
#include <cstdlib>

#include "core.h"
#include "product.h"

// The threads belong to the runtime, whose namespace is not renamed.
#pragma push_macro("ascendstep")
#undef ascendstep
#include "ascendstep/cpu_core.h"
namespace threads = ascendstep::cpu;
#pragma pop_macro("ascendstep")

namespace ascendstep::aicore {

uint64_t TilingKey() { return threads::CurrentCore().tilingKey; }
void DeclareKernelType(KernelMetaType) {}
void ReadTiling(const Site&, void* data, const void* tiling, size_t bytes) { std::memcpy(data, tiling, bytes); }
void FailAssertion(const char* condition, Caller caller) {
    std::fprintf(stderr, "ascendstep: %s:%d: %s is false\n", caller.file, caller.line, condition);
    std::abort();
}

HardEvent CheckedEvent(const Caller&, pipe_t, pipe_t) { return {}; }
void RaiseFlag(const Site&, HardEvent, int32_t) {}
void AwaitFlag(const Site&, HardEvent, int32_t) {}
void DrainPipe(const Site&, pipe_t) {}
void AwaitAllCores(const Site&) { threads::Barrier(); }
int8_t FindEventId(const Site&, HardEvent, bool) { return 0; }
void ReleaseEventId(const Site&, HardEvent, int32_t) {}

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
