// The SyncAll that needs no help from the chip: each core counts up in a block of global memory, and polls the others'.
#include "arithmetic.h"
#include "ascendstep/ascendc/library.h"
#include "instruction.h"

namespace ascendstep::aicore {
namespace {

void CountUp(Core& core, const Site& site, const Global& counters, const Local& scratch, uint32_t cores) {
    Instruction count(core, site, PIPE_MTE3);
    const Range own = count.Touch(Mode::kWrite, "gmWorkspace", counters, core.index * kBlockBytes, kBlockBytes);
    core.undefined.Assign(BitsOfBytes(count.Touch(Mode::kWrite, "ubWorkspace", scratch, 0, cores * kBlockBytes)), true);
    count.Check();

    // Core 0 has its turn first, so the others must arrive at its count.
    const int64_t turns = int64_t{Load<int32_t>(HostPointer(own.begin))} + 1;
    bool isGarbage = turns < 1 || (core.index > 0 && turns != Load<int32_t>(HostPointer(counters.address)));
    core.ForEachUnwritten(own, [&](const Range&) { isGarbage = true; });
    if (isGarbage) {
        Fail(rule::kDeadlock, site, {"counts in a gmWorkspace that did not start as zeros"},
             {"clear 32 bytes for each core before the launch, or use SyncAll()"});
    }
    count.Record();
    Store(HostPointer(own.begin), 0, static_cast<int32_t>(turns));
}

}  // namespace

void AwaitCounters(const Site& site, const Global& counters, const Local& scratch, int32_t usedCores) {
    Core& core = Core::Current();
    const uint32_t cores = core.grid.launch.blockDim;
    if (core.grid.CoresPerBlock() != 1 || (usedCores != 0 && static_cast<uint32_t>(usedCores) != cores)) {
        Fail(rule::kMisuse, site, {"with a workspace is simulated only for all cores of a vector-only launch"},
             {"use SyncAll()"});
    }
    if (core.pipes.IsIgnored(site)) return;
    core.pipes.DrainAll();
    CountUp(core, site, counters, scratch, cores);
    core.pipes.DrainAll();
    if (core.recorder) core.recorder->SyncAll(site);
    core.grid.SyncAll(site, core.index);
}

}  // namespace ascendstep::aicore
