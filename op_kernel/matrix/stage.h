// Work in stages, each of which may read what the ones before it wrote. Tiling must call StartCoresTogether.
#pragma once

#include "kernel_operator.h"
#include "share.h"

namespace ascendstep {

// The workers that do a piece of work together: all of the launch's, or this one alone.
struct Crew {
    __aicore__ static inline Crew All(int64_t workers) { return {AscendC::GetBlockIdx(), workers}; }
    __aicore__ static inline Crew Alone() { return {0, 1}; }

    __aicore__ inline void Meet() const {
        if (workers > 1) AscendC::SyncAll();
    }

    int64_t worker;
    int64_t workers;
};

// A Share at whose end the crew meets: `for (Stage stage(crew); stage.NextPass();)`.
class Stage : public Share {
public:
    __aicore__ inline explicit Stage(const Crew& crew) : Share(crew.worker, crew.workers), crew_(crew) {}

    __aicore__ inline bool NextPass() {
        if (Share::NextPass()) return true;
        crew_.Meet();
        return false;
    }

private:
    Crew crew_;
};

}  // namespace ascendstep
