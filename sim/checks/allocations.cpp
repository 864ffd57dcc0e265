#include "allocations.h"

#include <mutex>

namespace ascendstep {
namespace {

struct Registry {
    std::mutex mutex;
    std::map<uint64_t, aicore::Allocation> allocations;
};

// Never destroyed: streams may still be freeing memory while the process exits.
Registry& TheRegistry() {
    static Registry* const registry = new Registry;
    return *registry;
}

}  // namespace

void sim::RegisterGlobal(void* address, size_t bytes, size_t padding) {
    const std::lock_guard lock(TheRegistry().mutex);
    const auto begin = reinterpret_cast<uintptr_t>(address);
    TheRegistry().allocations[begin] = {{begin, begin + bytes + padding}, begin + bytes};
}

void sim::UnregisterGlobal(void* address) {
    const std::lock_guard lock(TheRegistry().mutex);
    TheRegistry().allocations.erase(reinterpret_cast<uintptr_t>(address));
}

std::optional<aicore::Allocation> aicore::FindAllocation(uint64_t address) {
    const std::lock_guard lock(TheRegistry().mutex);
    auto entry = TheRegistry().allocations.upper_bound(address);
    if (entry == TheRegistry().allocations.begin()) return std::nullopt;
    --entry;
    const Allocation& allocation = entry->second;
    if (!allocation.Contains(address)) return std::nullopt;
    return allocation;
}

}  // namespace ascendstep
