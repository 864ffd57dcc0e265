// What only device `cpu` does. ctest asks OpenMP for more threads than it lets it have.
#include <sys/wait.h>
#include <unistd.h>

#include "ascendstep/cpu_core.h"
#include "fixtures.h"

using ascendstep::cpu::Barrier;
using ascendstep::cpu::CurrentCore;

// Each block takes its neighbour's value three times over, which is right only if the barriers hold.
static bool RotatesAcrossBarriers(int64_t blocks) {
    probeKernel = [](float* x) {
        const auto [index, count, key] = CurrentCore();
        x[index] = index + key;
        for (int round = 0; round < 3; ++round) {
            Barrier();
            const float next = x[(index + 1) % count];
            Barrier();
            x[CurrentCore().blockIndex] = next;
        }
    };
    Tensor x((Floats(blocks)));
    CHECK_OK(Call("Probe", {x.handle, blocks}).Launch());
    Floats expected;
    for (int64_t i = 0; i < blocks; ++i) expected.push_back((i + 3) % blocks + 7);
    return x.Read() == expected;
}

TEST(AnyPointerWorksAtOnce) {
    Device device;
    float host[] = {1, 2};
    Tensor x({0, 0}), old({0, 0});
    CHECK_OK(aclSetRawTensorAddr(x.handle, host));
    CHECK_OK(CallScale(x, 2, old).Launch());
    CHECK(host[0] == 2 && host[1] == 4);
}

TEST(EveryBlockRunsOnce) {
    Device device;
    probeKernel = [](float* x) { x[CurrentCore().blockIndex] += 1; };
    Tensor x((Floats(37)));
    CHECK_OK(Call("Probe", {x.handle, int64_t{37}}).Launch());
    CHECK(x.Read() == Floats(37, 1));
}

TEST(BarriersHoldWithFewerThreadsThanBlocks) {
    Device device;
    for (int64_t blocks : {1, 2, 3, 8}) CHECK(RotatesAcrossBarriers(blocks));
}

// qemu-user itself aborts when the child of a threaded program starts a thread.
#ifndef ASCENDSTEP_EMULATED
TEST(AForkedChildStillRuns) {
    Device device;
    CHECK(RotatesAcrossBarriers(2));
    const pid_t child = fork();
    if (child == 0) {
        alarm(20);
        int64_t cores = 0;
        aclGetDeviceCapability(0, ACL_DEVICE_INFO_VECTOR_CORE_NUM, &cores);
        _exit(cores == 1 && RotatesAcrossBarriers(2) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK_EQ(status, 0);
}
#endif
