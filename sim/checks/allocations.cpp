#include "allocations.h"

#include <mutex>

#include "ascendstep/launch.h"

namespace ascendstep {
namespace {

struct Registry {
    std::mutex mutex;
    std::map<uint64_t, uint64_t> endOf;
};

// Never destroyed: streams may still be freeing memory while the process exits.
Registry& TheRegistry() {
    static Registry* const registry = new Registry;
    return *registry;
}

}  // namespace

void sim::RegisterGlobal(void* address, size_t bytes) {
    const std::lock_guard lock(TheRegistry().mutex);
    const auto begin = reinterpret_cast<uintptr_t>(address);
    TheRegistry().endOf[begin] = begin + bytes;
}

void sim::UnregisterGlobal(void* address) {
    const std::lock_guard lock(TheRegistry().mutex);
    TheRegistry().endOf.erase(reinterpret_cast<uintptr_t>(address));
}

std::optional<aicore::Range> aicore::FindAllocation(uint64_t address) {
    const std::lock_guard lock(TheRegistry().mutex);
    auto entry = TheRegistry().endOf.upper_bound(address);
    if (entry == TheRegistry().endOf.begin()) return std::nullopt;
    --entry;
    const Range allocation{entry->first, entry->second};
    if (!allocation.Contains(address)) return std::nullopt;
    return allocation;
}

}  // namespace ascendstep
