// ACL and aclnn's descriptors, on either backend.
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <future>

#include "fixtures.h"

TEST(InitAndFinalizeComeInPairs) {
    CHECK_OK(aclInit(nullptr));
    CHECK_FAILS(aclInit(nullptr), ACL_ERROR_REPEAT_INITIALIZE, "already");
    CHECK(aclGetRecentErrMsg() == nullptr);
    CHECK_OK(aclFinalize());
    CHECK_EQ(aclFinalize(), ACL_ERROR_REPEAT_FINALIZE);
}

TEST(ADefaultDeviceIsSetByTheFirstCallThatNeedsIt) {
    const auto config = std::filesystem::temp_directory_path() / ("acl" + std::to_string(getpid()) + ".json");
    std::ofstream(config) << R"({"defaultDevice": {"default_device": "first"}})";
    CHECK_FAILS(aclInit(config.c_str()), ACL_ERROR_INVALID_PARAM, "default_device");
    std::ofstream(config) << R"({"dump": {}, "defaultDevice": {"default_device" : "0"}})";
    CHECK_OK(aclInit(config.c_str()));
    std::filesystem::remove(config);
    CHECK_OK(aclrtSynchronizeDevice());
    CHECK_OK(aclrtResetDevice(0));
    CHECK_OK(aclFinalize());
    CHECK_EQ(aclrtSynchronizeDevice(), ACL_ERROR_RT_CONTEXT_NULL);
}

TEST(EachThreadNeedsAContext) {
    int32_t id = -1;
    {
        Device device;
        aclrtContext context = nullptr;
        CHECK_OK(aclrtGetCurrentContext(&context));
        Tensor x({1}), old({0});
        std::async(std::launch::async, [&] {
            CHECK_FAILS(aclrtGetDevice(&id), ACL_ERROR_RT_CONTEXT_NULL, "aclrtSetDevice");
            CHECK_FAILS(CallScale(x, 2, old).status, ACLNN_ERR_RUNTIME_ERROR, "aclrtSetDevice");
            CHECK_OK(aclrtSetCurrentContext(context));
            CHECK_OK(CallScale(x, 2, old).Run());
        }).get();
        {
            Device setAgain;
        }
        CHECK_OK(aclrtGetDevice(&id));
        CHECK_FAILS(aclrtDestroyContext(context), ACL_ERROR_RT_PARAM_INVALID, "default context");
    }
    CHECK_EQ(aclrtGetDevice(&id), ACL_ERROR_RT_CONTEXT_NULL);
    CHECK_FAILS(aclrtSetDevice(99), ACL_ERROR_RT_INVALID_DEVICEID, "no device 99");
}

TEST(AStreamBelongsToItsContext) {
    Device device;
    aclrtStream stream = nullptr;
    aclrtContext other = nullptr;
    Tensor x({1});
    CHECK_OK(aclrtCreateStream(&stream));
    CHECK_OK(aclrtCreateContext(&other, 0));
    CHECK_FAILS(aclrtMemsetAsync(x.address, 4, 0, 4, stream), ACL_ERROR_RT_STREAM_CONTEXT, "context");
    CHECK_OK(aclrtDestroyContext(other));
    Device back;
    CHECK_OK(aclrtDestroyStream(stream));
    CHECK_FAILS(aclrtSynchronizeStream(stream), ACL_ERROR_RT_STREAM_CONTEXT, "destroyed");
}

TEST(BadMemoryCallsAreErrors) {
    Device device;
    void* address = nullptr;
    float host = 0;
    CHECK_FAILS(aclrtMalloc(&address, 0, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_INVALID_PARAM, "size is 0");
    CHECK_FAILS(aclrtMalloc(&address, SIZE_MAX, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_RT_MEMORY_ALLOCATION, "memory");
    CHECK_OK(aclrtMalloc(&address, 4, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK_EQ(reinterpret_cast<uintptr_t>(address) % 512, 0u);
    CHECK_FAILS(aclrtMemcpy(address, 3, &host, 4, ACL_MEMCPY_HOST_TO_DEVICE), ACL_ERROR_INVALID_PARAM, "destMax is 3");
    CHECK_EQ(aclrtFreeHost(address), ACL_ERROR_RT_PARAM_INVALID);
    CHECK_OK(aclrtFree(address));
    CHECK_FAILS(aclrtFree(address), ACL_ERROR_RT_PARAM_INVALID, "live allocation");
}

TEST(ThreadsWorkAtOnceAndLeakNothing) {
    const uint64_t live = ascendstepLiveObjects();
    const auto work = [] {
        Device device;
        aclrtStream stream = nullptr;
        CHECK_OK(aclrtCreateStream(&stream));
        Tensor x({0}), one({1}), old({0});
        for (int i = 0; i < 100; ++i) {
            const Call call = CallScale(x, 1, old, &one);
            CHECK_OK(call.Launch(stream));
            CHECK_OK(aclrtSynchronizeStream(stream));
        }
        CHECK_OK(aclrtDestroyStream(stream));
        return x.Read()[0];
    };
    std::future<float> results[3];
    for (auto& result : results) result = std::async(std::launch::async, work);
    for (auto& result : results) CHECK_EQ(result.get(), 100);
    CHECK_EQ(ascendstepLiveObjects(), live);
}

TEST(DescriptorsReadBack) {
    const int64_t shape[] = {2, 3, 4};
    aclTensor* tensor = aclCreateTensor(shape, 3, ACL_BF16, nullptr, 5, ACL_FORMAT_NCL, shape, 1, nullptr);
    int64_t* strides = nullptr;
    uint64_t rank = 0;
    CHECK_OK(aclGetViewStrides(tensor, &strides, &rank));
    CHECK(Dims(strides, strides + rank) == Dims({12, 4, 1}));
    delete[] strides;
    aclDataType dataType;
    aclFormat format;
    int64_t offset = 0;
    CHECK_OK(aclGetDataType(tensor, &dataType) | aclGetFormat(tensor, &format) | aclGetViewOffset(tensor, &offset));
    CHECK(dataType == ACL_BF16 && format == ACL_FORMAT_NCL && offset == 5);
    CHECK_EQ(aclGetViewOffset(nullptr, &offset), ACLNN_ERR_PARAM_NULLPTR);
    aclDestroyTensor(tensor);
    CHECK(aclCreateTensor(shape, 26, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, shape, 1, nullptr) == nullptr);
    CHECK(aclCreateIntArray(nullptr, 1) == nullptr);
    CHECK(aclDataTypeSize(ACL_BF16) == 2 && aclDataTypeSize(ACL_DT_UNDEFINED) == 0);
}

TEST(Float16RoundsToNearestEven) {
    CHECK(aclFloat16ToFloat(0x3C00) == 1 && aclFloat16ToFloat(0xFBFF) == -65504 && aclFloat16ToFloat(1) == 0x1p-24f);
    for (aclFloat16 bits = 0; bits < 0x7BFF; ++bits) {
        const float value = aclFloat16ToFloat(bits), halfway = (value + aclFloat16ToFloat(bits + 1)) / 2;
        CHECK_EQ(aclFloatToFloat16(-value), bits | 0x8000);
        CHECK_EQ(aclFloatToFloat16(halfway), bits + bits % 2);
    }
    CHECK(aclFloatToFloat16(65519) == 0x7BFF && aclFloatToFloat16(65520) == 0x7C00);
    CHECK(std::isinf(aclFloat16ToFloat(aclFloatToFloat16(1e30f))));
    CHECK(std::isnan(aclFloat16ToFloat(aclFloatToFloat16(NAN))));
}
