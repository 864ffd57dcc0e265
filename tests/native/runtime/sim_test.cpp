// What only device `sim` does. ctest gives it two devices of 100,000,000 bytes.
#include <unistd.h>

#include <cmath>

#include "fixtures.h"
#include "kernel_operator.h"

static void EnqueueCopy(const Tensor& to, const Tensor& from, aclrtStream stream) {
    CHECK_OK(aclrtMemcpyAsync(to.address, to.bytes, from.address, from.bytes, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
}

TEST(DeviceMemoryIsApartAndStartsAsGarbage) {
    Device device;
    void* address = nullptr;
    float host = 0;
    CHECK_OK(aclrtMalloc(&address, 4, ACL_MEM_MALLOC_HUGE_FIRST));
    int ends[2];
    CHECK(pipe(ends) == 0 && write(ends[1], address, 4) == -1);
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
    CHECK_OK(aclrtMemcpy(&host, 4, address, 4, ACL_MEMCPY_DEFAULT));
    CHECK(std::isnan(host));
    CHECK_FAILS(aclrtMemcpy(&host, 4, address, 4, ACL_MEMCPY_HOST_TO_DEVICE), ACL_ERROR_RT_PARAM_INVALID,
                "the addresses are device to host");
    CHECK_FAILS(aclrtMemset(address, 5, 0, 5), ACL_ERROR_RT_PARAM_INVALID, "overrun");
    CHECK_OK(aclrtFree(address));
    CHECK_FAILS(aclrtMemset(address, 4, 0, 4), ACL_ERROR_RT_PARAM_INVALID, "was freed");
}

TEST(TensorsMustLieInDeviceMemory) {
    Device device;
    float host = 0;
    Tensor x({1}), old({0});
    CHECK_FAILS(CallScale(Tensor({1}, {1}, {}, 1), 2, old).status, ACLNN_ERR_PARAM_INVALID, "x: 4 bytes at offset 4");
    CHECK_OK(aclSetRawTensorAddr(x.handle, &host));
    CHECK_FAILS(CallScale(x, 2, old).status, ACLNN_ERR_PARAM_INVALID, "is a host address");
}

TEST(MemoryRunsOut) {
    Device device;
    void *first = nullptr, *second = nullptr;
    size_t free = 0, total = 0;
    CHECK_OK(aclrtMalloc(&first, 60'000'001, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK_OK(aclrtGetMemInfo(ACL_HBM_MEM, &free, &total));
    CHECK(total == 100'000'000 && total - free == 60'000'064);
    CHECK_FAILS(aclrtMallocAlign32(&second, free + 1, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_RT_MEMORY_ALLOCATION,
                "out of memory");
    CHECK_OK(aclrtMallocAlign32(&second, free, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK_OK(aclrtFree(first) | aclrtFree(second));
}

TEST(WorkWaitsUntilSomethingNeedsIt) {
    Device device;
    Tensor x({1}), old({0});
    void* pinned = nullptr;
    float pageable = 0;
    CHECK_OK(aclrtMallocHost(&pinned, 4));
    const Call call = CallScale(x, 2, old);
    CHECK_OK(call.Launch());
    CHECK_OK(aclrtMemcpyAsync(pinned, 4, x.address, 4, ACL_MEMCPY_DEVICE_TO_HOST, nullptr));
    CHECK(x.Read()[0] == 1 && std::isnan(*static_cast<float*>(pinned)));
    CHECK_OK(aclrtMemcpyAsync(&pageable, 4, x.address, 4, ACL_MEMCPY_DEVICE_TO_HOST, nullptr));
    CHECK(pageable == 2 && *static_cast<float*>(pinned) == 2);
    CHECK_OK(aclrtFreeHost(pinned));
}

TEST(OnlyAnEventOrdersTwoStreams) {
    Device device;
    aclrtStream side = nullptr;
    aclrtEvent event = nullptr;
    CHECK_OK(aclrtCreateStream(&side) | aclrtCreateEvent(&event));
    for (bool wait : {false, true}) {
        Tensor first({1}), middle({2}), last({3});
        EnqueueCopy(middle, first, side);
        CHECK_OK(aclrtRecordEvent(event, side));
        if (wait) CHECK_OK(aclrtStreamWaitEvent(nullptr, event));
        // Neither this work nor the new record is what the wait was for.
        CHECK_OK(aclrtMemsetAsync(middle.address, 4, 0, 4, side) | aclrtRecordEvent(event, side));
        EnqueueCopy(last, middle, nullptr);
        CHECK_OK(aclrtSynchronizeDevice());
        CHECK_EQ(last.Read()[0], wait ? 1 : 2);
    }
    float ms = -1;
    CHECK_OK(aclrtEventElapsedTime(&ms, event, event));
    CHECK_EQ(ms, 0);
    CHECK_OK(aclrtRecordEvent(event, side));
    CHECK_EQ(aclrtEventElapsedTime(&ms, event, event), ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID);
    CHECK_OK(aclrtDestroyEvent(event) | aclrtDestroyStream(side));
}

TEST(TheBacklogIsBounded) {
    Device device;
    Tensor from({1}), to({0});
    for (int i = 0; i < 2000; ++i) EnqueueCopy(to, from, nullptr);
    CHECK_EQ(to.Read()[0], 1);
    CHECK_OK(aclrtSynchronizeStream(nullptr));
}

TEST(FreeingBeforeTheWaitIsReported) {
    Device device;
    Tensor x({1}), old({0});
    CHECK_OK(CallScale(x, 2, old).Launch());
    CHECK_FAILS(aclrtSynchronizeStream(nullptr), ACL_ERROR_RT_AICORE_EXCEPTION, "was freed");
    EnqueueCopy(x, Tensor({5}), nullptr);
    CHECK_FAILS(aclrtSynchronizeStream(nullptr), ACL_ERROR_RT_SYS_DMA, "was freed");
    CHECK_EQ(x.Read()[0], 1);
}

TEST(AKernelsReportComesFromTheNextWait) {
    Device device;
    Tensor x({1}), old({0});
    probeKernel = [](float* data) {
        AscendC::GlobalTensor<float> global;
        global.SetGlobalBuffer(data);
        global.SetValue(100, 0);
    };
    CHECK_OK(Call("Probe", {x.handle, int64_t{1}}).Launch());
    CHECK_FAILS(aclrtSynchronizeStream(nullptr), ACL_ERROR_RT_AICORE_EXCEPTION, "Probe");
    CHECK_OK(CallScale(x, 2, old).Run());
    CHECK_EQ(x.Read()[0], 2);
}

TEST(DevicesAreSeparateAndMadeOnRequest) {
    Device device;
    Tensor x({1}), old({0});
    int32_t made = -1, again = -1;
    uint32_t count = 0;
    CHECK_OK(ascendstepSimGetDevice("Ascend910B1", &made));
    CHECK_EQ(made, 0);
    CHECK_OK(ascendstepSimGetDevice("Ascend910B4", &made));
    CHECK_OK(ascendstepSimGetDevice("Ascend910B4", &again) | aclrtGetDeviceCount(&count));
    CHECK(made == 2 && again == 2 && count == 2);
    CHECK_FAILS(ascendstepSimGetDevice("Ascend9", &again), ACL_ERROR_RT_SOC_VERSION, "Ascend910B2");
    CHECK_OK(aclrtSetDevice(made));
    CHECK_EQ(std::string(aclrtGetSocName()), "Ascend910B4");
    CHECK_FAILS(CallScale(x, 2, old).status, ACLNN_ERR_PARAM_INVALID, "on device 0, not 2");
    CHECK_OK(aclrtResetDevice(made));
    CHECK_OK(aclrtSetDevice(0));
    CHECK_OK(aclrtResetDevice(0));
}
