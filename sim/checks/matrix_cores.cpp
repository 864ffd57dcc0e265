#include "matrix_cores.h"

#include "report.h"

namespace ascendstep::aicore {

void MatrixCores::Connect(const Site& site, uint32_t core, int8_t flag) {
    if (!flags_.emplace(core, flag).second) {
        Fail(rule::kDeadlock, site, {"is reached a second time, and a matrix core serves only once"}, *connectedAt_,
             {"came first"}, {"register all Matmul objects in one call"});
    }
    connectedAt_ = site;
}

int8_t MatrixCores::FlagOf(const Site& site, uint32_t core) const {
    if (const std::optional<int8_t>& flag = flags_.at(core)) return *flag;
    Fail(rule::kDeadlock, site, {"waits for a matrix core that has stopped serving"}, *connectedAt_,
         {"has gone out of scope"}, {"put REGIST_MATMUL_OBJ in the kernel's entry function"});
}

void MatrixCores::RequireNotServing(const Site& site, uint32_t core) const {
    if (!flags_.count(core)) return;
    Fail(rule::kDeadlock, site, {"waits for the matrix cores too, and they never get there"}, *connectedAt_,
         {"keeps them serving until the kernel ends"}, {"call SyncAll(), which is for vector cores only"});
}

void MatrixCores::NoteEnd(uint32_t core) {
    if (!flags_.count(core)) absentCore_ = core;
    if (!absentCore_ || !connectedAt_) return;
    Fail(rule::kDeadlock, *connectedAt_, {"is not reached by core ", *absentCore_, ", which a matrix core waits for"},
         {"let cores with no work return after REGIST_MATMUL_OBJ, not before"});
}

}  // namespace ascendstep::aicore
