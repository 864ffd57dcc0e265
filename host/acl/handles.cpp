#include "acl/handles.h"

#include <pthread.h>

#include <atomic>

#include "ascendstep/extensions.h"

namespace {

std::mutex tables;
std::atomic<uintptr_t> handlesMade{0};
std::atomic<int64_t> liveObjects{0};

[[maybe_unused]] const int kForkHandlers =
    pthread_atfork([] { tables.lock(); }, [] { tables.unlock(); }, [] { tables.unlock(); });

}  // namespace

namespace ascendstep {

std::unique_lock<std::mutex> LockTables() { return std::unique_lock(tables); }

void* NewHandle() {
    // Starting far apart keeps the handles of two libraries in one process distinct.
    const uintptr_t start = reinterpret_cast<uintptr_t>(&handlesMade) << 14;
    return reinterpret_cast<void*>(start + 8 * ++handlesMade);
}

void CountLiveObjects(int change) { liveObjects += change; }

}  // namespace ascendstep

uint64_t ascendstepLiveObjects() { return liveObjects; }
