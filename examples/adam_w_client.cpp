// One AdamW step through CANN's C API. Nothing here is particular to ascendstep. To run it on the simulator:
//
//     g++ examples/adam_w_client.cpp $(ascendstep config --cflags --libs) -o client && ./client
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"
#include "aclnnop/aclnn_apply_adam_w.h"

namespace {

void Require(int status, const char* step) {
    if (status == ACL_SUCCESS) return;
    std::fprintf(stderr, "%s failed with status %d\n", step, status);
    std::exit(1);
}

// A float32 vector in device memory, and its descriptor.
struct DeviceVector {
    explicit DeviceVector(const std::vector<float>& values) : bytes(values.size() * sizeof(float)) {
        Require(aclrtMalloc(&address, bytes, ACL_MEM_MALLOC_HUGE_FIRST), "aclrtMalloc");
        Require(aclrtMemcpy(address, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE), "aclrtMemcpy");
        const int64_t length = values.size();
        const int64_t stride = 1;
        tensor = aclCreateTensor(&length, 1, ACL_FLOAT, &stride, 0, ACL_FORMAT_ND, &length, 1, address);
    }
    DeviceVector(const DeviceVector&) = delete;
    ~DeviceVector() {
        aclDestroyTensor(tensor);
        aclrtFree(address);
    }

    size_t bytes;
    void* address = nullptr;
    aclTensor* tensor = nullptr;
};

void Step(aclrtStream stream) {
    std::vector<float> weights{1, 2, 3, 4};
    const DeviceVector var(weights), m({0, 0, 0, 0}), v({0, 0, 0, 0}), grad({0.5f, -0.5f, 2, -2});
    const DeviceVector power({1}), lr({0.1f}), weightDecay({0}), beta1({0.9f}), beta2({0.999f}), eps({1e-8f});

    // Phase one checks the arguments and plans.
    uint64_t workspaceSize = 0;
    aclOpExecutor* executor = nullptr;
    Require(aclnnApplyAdamWGetWorkspaceSize(var.tensor, m.tensor, v.tensor, power.tensor, power.tensor, lr.tensor,
                                            weightDecay.tensor, beta1.tensor, beta2.tensor, eps.tensor, grad.tensor,
                                            nullptr, false, false, &workspaceSize, &executor),
            "aclnnApplyAdamWGetWorkspaceSize");
    void* workspace = nullptr;
    if (workspaceSize > 0) Require(aclrtMalloc(&workspace, workspaceSize, ACL_MEM_MALLOC_HUGE_FIRST), "aclrtMalloc");

    // Phase two only enqueues. Without the wait, the copy below would read the old weights.
    Require(aclnnApplyAdamW(workspace, workspaceSize, executor, stream), "aclnnApplyAdamW");
    Require(aclrtSynchronizeStream(stream), "aclrtSynchronizeStream");
    if (workspace != nullptr) aclrtFree(workspace);

    Require(aclrtMemcpy(weights.data(), var.bytes, var.address, var.bytes, ACL_MEMCPY_DEVICE_TO_HOST), "aclrtMemcpy");
    for (const float weight : weights) std::printf("%.4f\n", weight);
}

}  // namespace

int main() {
    aclrtStream stream = nullptr;
    Require(aclInit(nullptr), "aclInit");
    Require(aclrtSetDevice(0), "aclrtSetDevice");
    Require(aclrtCreateStream(&stream), "aclrtCreateStream");
    Step(stream);
    aclrtDestroyStream(stream);
    aclrtResetDevice(0);
    aclFinalize();
}
