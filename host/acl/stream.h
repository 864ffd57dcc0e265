// A queue of work. On `sim` nothing in it runs until something waits for it, so a missing wait always shows.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "acl/failure.h"

namespace ascendstep {

class Stream {
public:
    // A place in the stream: how many tasks come before it.
    using Position = uint64_t;

    Stream(aclrtContext context, int32_t device) : context(context), device(device) {}

    // An exception that the task throws is kept for the next Synchronize. Later tasks still run, as on the chip.
    Position Enqueue(std::function<void()> task);
    void EnqueueWait(std::shared_ptr<Stream> other, Position position);

    void RunUntil(Position position = kEnd);
    // Also throws, once, the first failure so far.
    void Synchronize(Position position = kEnd);
    void Discard();

    // Larger for a stream that was given work more recently.
    uint64_t LastUse() const { return lastUse_; }

    // While this is held, no task runs on another thread.
    [[nodiscard]] static std::unique_lock<std::recursive_mutex> PauseAll();

    const aclrtContext context;
    const int32_t device;

private:
    static constexpr Position kEnd = UINT64_MAX;

    std::deque<std::function<void()>> pending_;
    Position done_ = 0;
    std::atomic<uint64_t> lastUse_{0};
    std::exception_ptr failure_;
};

}  // namespace ascendstep
