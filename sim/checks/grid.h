// One launch: its cores, which take turns, and what they share.
//
// A core runs until it ends or reaches SyncAll, and then the next one runs. Without SyncAll all run on the calling
// thread. With it each needs a stack of its own, so each gets a thread, and still only one runs at a time.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "ascendstep/ascendc/kernel.h"
#include "ascendstep/launch.h"
#include "history.h"
#include "matrix_cores.h"
#include "outputs.h"
#include "raw_stores.h"
#include "reports.h"
#include "scalar_cache.h"
#include "timing/recording.h"

namespace ascendstep::aicore {

// From the environment, as it is when the launch starts.
struct Switches {
    explicit Switches(const sim::Launch& launch);

    bool autoSync;
    bool strict;
    const char* ignoredSync = nullptr;
    // Why no kernel may run: a misspelt switch would pass for one that made no difference.
    std::optional<std::string> fault;

private:
    bool Flag(const char* variable, bool usual);
};

// Unwinds a core once the launch has been stopped.
struct Cancelled {};

class Grid {
public:
    explicit Grid(const sim::Launch& launch, timing::Recording* recording = nullptr);

    std::optional<std::string> Run();
    void SyncAll(const Site& site, uint32_t core);
    bool TestKey(const Site& site, uint64_t key);
    void DeclareType(KernelMetaType type);
    // A kernel that uses Matmul and declares no type has two vector cores in each block.
    void RequireMatrixCores(const Site& site);

    bool IsVectorOnly() const { return type_ == KERNEL_TYPE_AIV_ONLY; }
    uint32_t Phase() const { return phase_; }
    uint32_t CoresPerBlock() const { return coresPerBlock_; }
    Range Workspace() const;

    const sim::Launch& launch;
    timing::Recording* const recording;
    const Switches switches;
    Reports reports;
    Outputs outputs;
    RawStores rawStores;
    History history;
    ScalarCaches scalarCaches;
    MatrixCores matrixCores;

private:
    struct Seat {
        std::thread thread;
        std::condition_variable wake;
        bool isLive = false;
    };

    uint32_t Cores() const { return launch.blockDim * coresPerBlock_; }
    std::optional<std::string> ReadWaivers();
    void WatchTensors();
    void RunCore(uint32_t index) noexcept;
    void StartThreads();
    void AwaitTurn(uint32_t core);
    void PassTurn(uint32_t core);

    uint32_t coresPerBlock_;
    std::optional<KernelMetaType> type_;
    std::optional<Site> lastKeyTest_;
    bool isKeyHandled_ = false;
    uint32_t phase_ = 0;
    std::optional<uint32_t> endedCore_;
    std::optional<Site> pendingSync_;  // Where core 0 waits for the others.

    bool isOutOfMemory_ = false;
    std::mutex mutex_;
    uint32_t turn_ = 0;
    std::deque<Seat> seats_;
};

}  // namespace ascendstep::aicore
