// The runtime's objects, behind handles that are never reused: a stale or foreign handle is an error, not a crash.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace ascendstep {

// The runtime has these two locks, and a fork takes both. Take them in this order.
// The first is held while a stream's task runs, or a default context changes. The second guards the tables.
[[nodiscard]] std::unique_lock<std::recursive_mutex> LockWork();
[[nodiscard]] std::unique_lock<std::mutex> LockTables();

void* NewHandle();

void CountLiveObjects(int change);

// The one T of this library. It is never destroyed, as frameworks still call the runtime while the process exits.
template <typename T>
__attribute__((visibility("hidden"))) T& Global() {
    static T* const instance = new T;
    return *instance;
}

template <typename T, bool kCountsAsLive = true>
class Handles {
public:
    void* Add(std::shared_ptr<T> object) {
        void* handle = NewHandle();
        const auto lock = LockTables();
        objects_.emplace(handle, std::move(object));
        CountLiveObjects(kCountsAsLive);
        return handle;
    }

    std::shared_ptr<T> Find(void* handle) {
        const auto lock = LockTables();
        const auto found = objects_.find(handle);
        return found == objects_.end() ? nullptr : found->second;
    }

    std::shared_ptr<T> Remove(void* handle) {
        const auto lock = LockTables();
        const auto entry = objects_.extract(handle);
        if (!entry) return nullptr;
        CountLiveObjects(-kCountsAsLive);
        return entry.mapped();
    }

    std::vector<std::pair<void*, std::shared_ptr<T>>> All() {
        const auto lock = LockTables();
        return {objects_.begin(), objects_.end()};
    }

private:
    std::unordered_map<void*, std::shared_ptr<T>> objects_;
};

}  // namespace ascendstep
