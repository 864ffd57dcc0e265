#include "grid.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <new>
#include <system_error>

#include "core.h"
#include "timing/profile.h"

namespace ascendstep::aicore {
namespace {

constexpr uint32_t kMaxBlocks = 65535;
// A raw store this near to a tensor's end is taken for an overrun.
constexpr uint64_t kWatchedOverrun = 64;
constexpr char kReachSyncAll[] = "make every core call SyncAll equally often, cores with no work too";

std::string_view Variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

}  // namespace

bool Switches::Flag(const char* variable, bool usual) {
    const std::string_view value = Variable(variable);
    if (!value.empty() && value != "0" && value != "1") fault = Join({variable, " must be 0 or 1"});
    return value.empty() ? usual : value == "1";
}

Switches::Switches(const sim::Launch& launch) {
    autoSync = Flag("ASCENDSTEP_AUTO_SYNC", launch.autoSync);
    strict = Flag("ASCENDSTEP_STRICT", launch.strict);

    const std::string_view ignored = Variable("ASCENDSTEP_IGNORE_SYNC");
    if (ignored.empty()) return;
    // A line copied from a report has the file's folder too.
    ignoredSync = ignored.data() + (ignored.rfind('/') + 1);
    int end = 0;
    std::sscanf(ignoredSync, "%*[^:]:%*u%n:%*u%n", &end, &end);
    if (end == 0 || ignoredSync[end] != '\0') fault = "ASCENDSTEP_IGNORE_SYNC must be FILE:LINE or FILE:LINE:N";
}

Grid::Grid(const sim::Launch& toRun, timing::Recording* toFill)
    : launch(toRun),
      recording(toFill),
      switches(toRun),
      reports(toRun.kernelName, switches.strict),
      outputs(toRun),
      coresPerBlock_(toRun.coresPerBlock) {}

std::optional<std::string> Grid::Run() {
    if (switches.fault) return switches.fault;
    if (auto fault = ReadWaivers()) return fault;
    if (launch.blockDim < 1 || launch.blockDim > kMaxBlocks) {
        return Join({rule::kLimit, " in kernel ", launch.kernelName, "\n  the block count is ", launch.blockDim,
                     "\n  fix: launch 1 to ", kMaxBlocks, " blocks"});
    }
    WatchTensors();
    for (uint32_t core = 0; core < Cores() && seats_.empty() && !reports.IsStopped(); ++core) RunCore(core);
    for (Seat& seat : seats_) {
        if (seat.thread.joinable()) seat.thread.join();
    }
    if (isOutOfMemory_) throw std::bad_alloc();
    if (lastKeyTest_ && !isKeyHandled_) {
        reports.Add(0, Severity::kWrong,
                    {rule::kMisuse,
                     *lastKeyTest_,
                     {"is the last test of the tiling key, and none matched ", launch.tilingKey},
                     {"give that key a branch: CANN compiles the kernel only for the keys that it names"}});
    }
    outputs.ReportGarbage(Workspace(), reports);
    return reports.Conclude();
}

std::optional<std::string> Grid::ReadWaivers() {
    if (launch.waivers && access(launch.waivers, F_OK) == 0) {
        if (auto fault = reports.waivers.Read(launch.waivers)) return fault;
    }
    const std::string named(Variable("ASCENDSTEP_WAIVERS"));
    return named.empty() ? std::nullopt : reports.waivers.Read(named);
}

void Grid::WatchTensors() {
    for (const sim::Extent& tensor : launch.tensors) {
        const Range bytes = RangeOf(tensor);
        const std::optional<Allocation> allocation = FindAllocation(bytes.begin);
        if (allocation) rawStores.Watch(allocation->Within({bytes.begin, bytes.end + kWatchedOverrun}));
    }
    if (launch.tensors.empty()) return;
    const Range workspace = Workspace();
    const uint64_t system = workspace.Size() >= kSystemWorkspaceBytes ? kSystemWorkspaceBytes : 0;
    rawStores.Watch({workspace.begin + system, workspace.end});
}

bool Grid::TestKey(const Site& site, uint64_t key) {
    lastKeyTest_ = site;
    isKeyHandled_ = isKeyHandled_ || key == launch.tilingKey;
    return key == launch.tilingKey;
}

void Grid::RunCore(uint32_t index) noexcept {
    try {
        if (!reports.IsStopped()) {
            Core core(*this, index);
            launch.kernel();
            core.EndTurn();
            core.RequireNothingLeftOver();
            matrixCores.NoteEnd(index);
        }
        if (pendingSync_)
            Fail(rule::kDeadlock, *pendingSync_, {"waits for this core, which has ended"}, {kReachSyncAll});
    } catch (const Violation& violation) {
        reports.Add(index, Severity::kFatal, violation);
    } catch (const std::bad_alloc&) {
        // This is no fault of the kernel's.
        isOutOfMemory_ = isOutOfMemory_ || !reports.IsStopped();
        reports.Stop();
    } catch (const std::exception& error) {
        reports.Add(index, Severity::kFatal, {"exception", Join({"\n  ", error.what()})});
    } catch (const Cancelled&) {
    }
    endedCore_ = index;
    if (seats_.empty()) return;
    seats_[index].isLive = false;
    PassTurn(index);
}

void Grid::SyncAll(const Site& site, uint32_t core) {
    if (endedCore_) Fail(rule::kDeadlock, site, {"waits for core ", *endedCore_, ", which has ended"}, {kReachSyncAll});
    if (Cores() > launch.soc->vectorCores) {
        Fail(rule::kDeadlock, site,
             {"waits for ", Cores(), " cores, and ", launch.soc->name, " runs ", launch.soc->vectorCores, " at a time"},
             {"launch no more blocks than the chip has cores"});
    }
    Core::Current().EndTurn();
    if (seats_.empty()) StartThreads();
    if (core == 0) pendingSync_ = site;
    if (core + 1 == Cores()) {
        pendingSync_.reset();
        ++phase_;
    }
    PassTurn(core);
    AwaitTurn(core);
    if (reports.IsStopped()) throw Cancelled{};
}

void Grid::DeclareType(KernelMetaType type) {
    if (!seats_.empty()) return;  // The cores have been counted.
    type_ = type;
    coresPerBlock_ = type == KERNEL_TYPE_MIX_AIC_1_2 ? 2 : 1;
}

void Grid::RequireMatrixCores(const Site& site) {
    if (!type_) DeclareType(KERNEL_TYPE_MIX_AIC_1_2);
    if (type_ == KERNEL_TYPE_MIX_AIC_1_1 || type_ == KERNEL_TYPE_MIX_AIC_1_2) return;
    Fail(rule::kDeadlock, site, {"waits for a matrix core, and the kernel's type has none"},
         {"declare KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2)"});
}

Range Grid::Workspace() const {
    const auto begin = reinterpret_cast<uintptr_t>(launch.workspace);
    return {begin, begin + launch.workspaceBytes};
}

void Grid::StartThreads() {
    seats_.resize(Cores());
    seats_[0].isLive = true;
    for (uint32_t core = 1; core < Cores(); ++core) {
        try {
            seats_[core].thread = std::thread([this, core] {
                AwaitTurn(core);
                RunCore(core);
            });
        } catch (const std::system_error&) {
            throw std::bad_alloc();
        }
        seats_[core].isLive = true;
    }
}

void Grid::AwaitTurn(uint32_t core) {
    std::unique_lock lock(mutex_);
    seats_[core].wake.wait(lock, [&] { return turn_ == core; });
}

void Grid::PassTurn(uint32_t core) {
    for (uint32_t step = 1; step <= seats_.size(); ++step) {
        const uint32_t next = (core + step) % seats_.size();
        if (!seats_[next].isLive) continue;
        {
            const std::lock_guard lock(mutex_);
            turn_ = next;
        }
        seats_[next].wake.notify_one();
        return;
    }
}

}  // namespace ascendstep::aicore

std::optional<std::string> ascendstep::sim::Run(const Launch& launch) {
    const char* folder = aicore::timing::ProfileFolder();
    return folder ? aicore::timing::RunProfiled(launch, folder) : aicore::Grid(launch).Run();
}
