// What the runtime's tests share: a device, tensors that free themselves, and the operators of operators.cpp.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "aclnn/opdev/op_errno.h"
#include "ascendstep/executor.h"
#include "ascendstep/extensions.h"
#include "check.h"

#define CHECK_OK(call) CHECK_EQ(Outcome(call), "")
#define CHECK_FAILS(call, status, part) (CHECK_EQ(call, status), CHECK_CONTAINS(RecentMessage(), part))

using Floats = std::vector<float>;
using Dims = std::vector<int64_t>;

inline std::string RecentMessage() {
    const char* message = aclGetRecentErrMsg();
    return message ? message : "";
}

inline std::string Outcome(int status) { return status == 0 ? "" : std::to_string(status) + " " + RecentMessage(); }

// Sets device 0 for one test.
struct Device {
    Device() { CHECK_OK(aclrtSetDevice(0)); }
    ~Device() { aclrtResetDevice(0); }
};

struct Tensor {
    explicit Tensor(const Floats& values) : Tensor(values, {static_cast<int64_t>(values.size())}) {}
    Tensor(const Floats& values, const Dims& shape, const Dims& strides = {}, int64_t offset = 0,
           aclDataType dataType = ACL_FLOAT, aclFormat format = ACL_FORMAT_ND)
        : bytes(values.size() * sizeof(float)) {
        if (bytes > 0) CHECK_OK(aclrtMalloc(&address, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
        CHECK_OK(aclrtMemcpy(address, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
        const int64_t size = values.size();
        handle = aclCreateTensor(shape.data(), shape.size(), dataType, strides.empty() ? nullptr : strides.data(),
                                 offset, format, &size, 1, address);
    }
    Tensor(const Tensor&) = delete;
    ~Tensor() {
        aclDestroyTensor(handle);
        if (address) aclrtFree(address);
    }

    // The whole storage, as it is now.
    Floats Read() const {
        Floats values(bytes / sizeof(float));
        CHECK_OK(aclrtMemcpy(values.data(), bytes, address, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
        return values;
    }

    size_t bytes;
    void* address = nullptr;
    aclTensor* handle = nullptr;
};

struct Call {
    Call(const char* opType, std::initializer_list<ascendstep::OperatorArgument> arguments)
        : opType(opType), status(ascendstep::PlanOperator(opType, arguments, &workspaceSize, &executor)) {
        if (workspaceSize > 0) CHECK_OK(aclrtMalloc(&workspace, workspaceSize, ACL_MEM_MALLOC_HUGE_FIRST));
    }
    Call(const Call&) = delete;
    ~Call() {
        if (workspace) aclrtFree(workspace);
    }

    aclnnStatus Launch(aclrtStream stream = nullptr) const {
        return status ? status : ascendstep::LaunchOperator(opType, workspace, workspaceSize, executor, stream);
    }
    aclnnStatus Run() const {
        const aclnnStatus launched = Launch();
        return launched ? launched : aclrtSynchronizeStream(nullptr);
    }

    const char* opType;
    uint64_t workspaceSize = 0;
    void* workspace = nullptr;
    aclOpExecutor* executor = nullptr;
    aclnnStatus status;
};

// Scale: x = x * factor + bias, in place, and old = what x was. bias is optional.
inline Call CallScale(const Tensor& x, double factor, const Tensor& old, const Tensor* bias = nullptr) {
    return Call("Scale", {x.handle, bias ? bias->handle : nullptr, factor, old.handle});
}

struct ScaleTiling {
    int64_t count;
    float factor;
    uint32_t cores;
};

// Probe, with arguments (x, blocks): runs this on that many blocks.
extern std::function<void(float* x)> probeKernel;
