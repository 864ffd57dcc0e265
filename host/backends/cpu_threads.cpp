// Device `cpu`: a launch's blocks run on OpenMP's threads.
#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <exception>
#include <fstream>
#include <mutex>
#include <system_error>
#include <thread>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "acl/failure.h"
#include "acl/headroom.h"
#include "ascendstep/cpu_core.h"
#include "backends/backend.h"

namespace ascendstep {
namespace {

// Returns whether this process came from a fork with no exec since. Linux keeps that among a process's flags.
bool StartedByFork() {
    constexpr unsigned kForkNoExec = 0x40;
    std::string status;
    std::getline(std::ifstream("/proc/self/stat"), status, '\0');
    unsigned flags = 0;
    std::sscanf(status.c_str() + (status.rfind(')') + 1), " %*c %*d %*d %*d %*d %*d %u", &flags);
    return flags & kForkNoExec;
}

// libgomp's threads do not survive a fork, and it would wait for them for ever. torch shares them with us, so the
// parent may have started them without ever loading this library.
bool forked = StartedByFork();
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] { forked = true; });

uint32_t ThreadCount() {
#ifdef _OPENMP
    if (!forked) return omp_get_max_threads();
#endif
    return 1;
}

#ifdef _OPENMP
// libgomp starts a pool for each calling thread, at its first parallel region.
bool CanStartPool(uint32_t threads) {
    constexpr size_t kStackBytes = 9 << 20;
    thread_local uint32_t started = 1;
    if (threads > started && HasHeadroom((threads - started) * kStackBytes)) started = threads;
    return threads <= started;
}
#endif

// Unwinds a block that was waiting at a barrier when another one failed.
struct Cancelled {};

class Team;

thread_local cpu::Core currentCore{0, 1, 0};
thread_local Team* currentTeam = nullptr;

// The threads of one launch. There may be fewer of them than blocks, until a barrier needs all blocks at once.
class Team {
public:
    explicit Team(const backend::KernelCall& call) : call_(call) {}

    // Waits for the blocks that have threads of their own, and throws the first exception of any block.
    void Finish() {
        for (std::thread& thread : extraThreads_) thread.join();
        if (failure_) std::rethrow_exception(failure_);
    }

    // Thread i starts with block i, so that from launch to launch a core sees the same data.
    void Work(uint32_t thread, uint32_t threads) {
        for (uint32_t block = thread; block < call_.blockDim; block = threads + laterBlocks_++)
            RunBlock(block, threads);
    }

    void Barrier() {
        std::unique_lock lock(mutex_);
        if (failure_) throw Cancelled{};
        StartRemainingBlocks();
        const uint64_t round = round_;
        if (++arrived_ == call_.blockDim) {
            arrived_ = 0;
            ++round_;
            return released_.notify_all();
        }
        // Waking from sleep takes longer than most waits do.
        lock.unlock();
        for (int spin = 0; spin < kSpins && round_ == round; ++spin) std::this_thread::yield();
        lock.lock();
        released_.wait(lock, [&] { return round_ != round || failure_; });
        if (round_ == round) throw Cancelled{};
    }

private:
    static constexpr int kSpins = 200;

    void RunBlock(uint32_t block, uint32_t threads) {
        threads_ = threads;
        currentCore = {block, call_.blockDim, call_.tilingKey};
        currentTeam = this;
        // An exception that left an OpenMP region or a thread would end the process.
        try {
            call_.kernel.entry(call_.arguments.data());
        } catch (const std::exception&) {
            const std::lock_guard lock(mutex_);
            if (!failure_) failure_ = std::current_exception();
            released_.notify_all();
        } catch (const Cancelled&) {
        }
    }

    void StartRemainingBlocks() {
        if (round_ > 0 || arrived_ > 0) return;
        for (uint32_t block; (block = threads_ + laterBlocks_++) < call_.blockDim;) {
            try {
                extraThreads_.emplace_back([this, block] { RunBlock(block, threads_); });
            } catch (const std::system_error&) {
                throw std::bad_alloc();
            }
        }
    }

    const backend::KernelCall& call_;
    std::atomic<uint32_t> threads_{0};
    // How many of the blocks beyond each thread's first have been claimed.
    std::atomic<uint32_t> laterBlocks_{0};
    std::vector<std::thread> extraThreads_;
    std::mutex mutex_;
    std::condition_variable released_;
    std::exception_ptr failure_;
    uint32_t arrived_ = 0;
    std::atomic<uint64_t> round_{0};
};

}  // namespace

const cpu::Core& cpu::CurrentCore() { return currentCore; }

void cpu::Barrier() { currentTeam->Barrier(); }

uint32_t backend::DeviceCount() { return 1; }

fe::PlatFormInfos backend::Platform(int32_t device) {
    if (device != 0) Fail(ACL_ERROR_RT_INVALID_DEVICEID, "there is no device ", device, "; the CPU is device 0");
    return {nullptr, ThreadCount(), ThreadCount(), 0};
}

int32_t backend::DeviceOfSoc(const Soc& soc) {
    Fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "this library runs on the CPU; only the simulator has an ", soc.name);
}

void backend::Run(KernelCall& call) {
    Team team(call);
#ifdef _OPENMP
    if (call.blockDim > 1 && ThreadCount() > 1 && CanStartPool(ThreadCount())) {
        // The whole pool, even for fewer blocks: libgomp ends the threads that a smaller team leaves out.
#pragma omp parallel
        team.Work(omp_get_thread_num(), omp_get_num_threads());
        return team.Finish();
    }
#endif
    team.Work(0, 1);
    team.Finish();
}

}  // namespace ascendstep
