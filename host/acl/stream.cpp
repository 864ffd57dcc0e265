#include "acl/stream.h"

#include <utility>

#include "acl/handles.h"
#include "backends/backend.h"

namespace ascendstep {
namespace {

// Bounds the memory of a program that never waits.
constexpr size_t kMaxBacklog = 1024;

uint64_t tasksEnqueued = 0;

}  // namespace

std::unique_lock<std::recursive_mutex> Stream::PauseAll() {
    if (!backend::kSeparateDevice) return {};
    return LockWork();
}

Stream::Position Stream::Enqueue(std::function<void()> task) {
    if (!backend::kSeparateDevice) {
        task();
        return 0;
    }
    const auto lock = PauseAll();
    pending_.push_back(std::move(task));
    lastUse_ = ++tasksEnqueued;
    if (pending_.size() > kMaxBacklog) RunUntil(done_ + 1);
    return done_ + pending_.size();
}

void Stream::EnqueueWait(std::shared_ptr<Stream> other, Position position) {
    // What follows the wait depends on the other stream's work, so a failure there becomes this stream's.
    Enqueue([other = std::move(other), position] { other->Synchronize(position); });
}

void Stream::RunUntil(Position position) {
    const auto lock = PauseAll();
    while (done_ < position && !pending_.empty()) {
        const std::function<void()> task = std::move(pending_.front());
        pending_.pop_front();
        try {
            task();
        } catch (const std::exception&) {
            if (!failure_) failure_ = std::current_exception();
        }
        ++done_;
    }
}

void Stream::Synchronize(Position position) {
    const auto lock = PauseAll();
    RunUntil(position);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Stream::Discard() {
    const auto lock = PauseAll();
    done_ += pending_.size();
    pending_.clear();
}

}  // namespace ascendstep
