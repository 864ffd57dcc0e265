// Deals tasks of different sizes out to the vector cores.
#pragma once

#include "kernel_operator.h"

namespace ascendstep {

// Two vector cores share a matrix core. Numbered this way, a few workers have one each.
__aicore__ inline int64_t WorkerIndex() {
    const int64_t core = AscendC::GetBlockIdx();
    const int64_t perBlock = AscendC::GetTaskRation();
    return core % perBlock * AscendC::GetBlockNum() + core / perBlock;
}

// Every worker lists all the tasks twice: first to add up their costs, then to do its own stretch of them.
//
//     for (Share share(workers); share.NextPass();)
//         for (each task) if (share.Takes(cost)) do it;
//
// Tasks do not depend on the number of workers, and so neither do the results.
class Share {
public:
    __aicore__ inline explicit Share(int64_t workers) : workers_(workers) {}

    __aicore__ inline bool NextPass() {
        const int64_t worker = WorkerIndex();
        begin_ = listed_ * worker / workers_;
        end_ = listed_ * (worker + 1) / workers_;
        listed_ = 0;
        return worker < workers_ && ++pass_ <= 2;
    }

    // A task goes to the worker in whose stretch its middle lies. `cost` is positive.
    __aicore__ inline bool Takes(int64_t cost) {
        const int64_t middle = listed_ + cost / 2;
        listed_ += cost;
        return begin_ <= middle && middle < end_;
    }

private:
    int64_t workers_;
    int64_t listed_ = 0;
    int64_t begin_ = 0;
    int64_t end_ = 0;
    int32_t pass_ = 0;
};

// Costs count the multiplications of a product. An element that passes through UB is worth about this many.
constexpr int64_t kElementCost = 32;

}  // namespace ascendstep
