#include "acl/handles.h"

#include <pthread.h>

#include <atomic>
#include <new>

#include "ascendstep/extensions.h"

namespace {

std::recursive_mutex work;
std::mutex tables;
std::atomic<uintptr_t> handlesMade{0};
std::atomic<int64_t> liveObjects{0};

// A fork waits for the running task, so that the child inherits no held lock and no half-finished launch.
[[maybe_unused]] const int kForkHandlers = pthread_atfork(
    [] {
        work.lock();
        tables.lock();
    },
    [] {
        tables.unlock();
        work.unlock();
    },
    [] {
        tables.unlock();
        // A recursive mutex knows its owner by thread id, and the child's thread has a new one.
        new (&work) std::recursive_mutex;
    });

}  // namespace

namespace ascendstep {

std::unique_lock<std::recursive_mutex> LockWork() { return std::unique_lock(work); }

std::unique_lock<std::mutex> LockTables() { return std::unique_lock(tables); }

void* NewHandle() {
    // Starting far apart keeps the handles of two libraries in one process distinct.
    const uintptr_t start = reinterpret_cast<uintptr_t>(&handlesMade) << 14;
    return reinterpret_cast<void*>(start + 8 * ++handlesMade);
}

void CountLiveObjects(int change) { liveObjects += change; }

}  // namespace ascendstep

uint64_t ascendstepLiveObjects() { return liveObjects; }
