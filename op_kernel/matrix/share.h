// Deals tasks of different sizes out to the vector cores.
#pragma once

#include "kernel_operator.h"

namespace ascendstep {

// Every worker lists all the tasks twice: first to add up their costs, then to do its own stretch of them.
//
//     for (Share share(workers); share.NextPass();)
//         for (each task) if (share.Takes(cost)) do it;
//
// The two vector cores of a matrix core have neighbouring stretches, so the matrix cores have even shares too.
// Tasks do not depend on the number of workers, and so neither do the results.
class Share {
public:
    __aicore__ inline explicit Share(int64_t workers) : Share(AscendC::GetBlockIdx(), workers) {}
    __aicore__ inline Share(int64_t worker, int64_t workers) : worker_(worker), workers_(workers) {}

    __aicore__ inline bool NextPass() {
        begin_ = listed_ * worker_ / workers_;
        end_ = listed_ * (worker_ + 1) / workers_;
        listed_ = 0;
        return ++pass_ <= 2;
    }

    // A task goes to the worker in whose stretch its middle lies. `cost` is positive.
    __aicore__ inline bool Takes(int64_t cost) {
        const int64_t middle = listed_ + cost / 2;
        listed_ += cost;
        return begin_ <= middle && middle < end_;
    }

    // Passes over several tasks at once, if this worker takes none of them. `cost` is the sum of theirs.
    __aicore__ inline bool Skips(int64_t cost) {
        if (listed_ < end_ && listed_ + cost > begin_) return false;
        listed_ += cost;
        return true;
    }

private:
    int64_t worker_;
    int64_t workers_;
    int64_t listed_ = 0;
    int64_t begin_ = 0;
    int64_t end_ = 0;
    int32_t pass_ = 0;
};

// Costs count the multiplications of a product. An element that passes through UB is worth about this many.
constexpr int64_t kElementCost = 32;

}  // namespace ascendstep
