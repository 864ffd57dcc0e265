// The public pairs from C++, at sizes with awkward tails, for ASan and UBSan to watch.
#include <cmath>
#include <cstdint>
#include <vector>

#include "acl/acl.h"
#include "aclnn/opdev/op_errno.h"
#include "aclnnop/aclnn_apply_adam_w.h"
#include "aclnnop/aclnn_dropout_do_mask.h"
#include "aclnnop/aclnn_dropout_gen_mask.h"
#include "aclnnop/aclnn_multi_mp_sgd_update.h"
#include "check.h"
#include "recent_error.h"

namespace {

constexpr int64_t kSizes[] = {1, 37, 40001};

void UseDevice() {
    static const bool ready = aclInit(nullptr) == ACL_SUCCESS && aclrtSetDevice(0) == ACL_SUCCESS;
    CHECK(ready);
}

template <typename T>
class Vector {
public:
    Vector(int64_t length, T value, aclDataType dtype = ACL_FLOAT) : length_(length), dtype_(dtype) {
        UseDevice();
        const std::vector<T> host(length, value);
        CHECK_EQ(aclrtMalloc(&address_, Bytes(), ACL_MEM_MALLOC_HUGE_FIRST), ACL_SUCCESS);
        CHECK_EQ(aclrtMemcpy(address_, Bytes(), host.data(), Bytes(), ACL_MEMCPY_HOST_TO_DEVICE), ACL_SUCCESS);
        tensor_ = Describe();
    }
    Vector(const Vector&) = delete;
    ~Vector() {
        aclDestroyTensor(tensor_);
        if (list_ != nullptr) aclDestroyTensorList(list_);
        aclrtFree(address_);
    }

    operator aclTensor*() const { return tensor_; }

    const aclTensorList* AsList() {
        const aclTensor* item = Describe();
        return list_ = aclCreateTensorList(&item, 1);
    }

    std::vector<T> Read() const {
        std::vector<T> host(length_);
        CHECK_EQ(aclrtMemcpy(host.data(), Bytes(), address_, Bytes(), ACL_MEMCPY_DEVICE_TO_HOST), ACL_SUCCESS);
        return host;
    }

private:
    size_t Bytes() const { return length_ * sizeof(T); }
    aclTensor* Describe() const {
        const int64_t stride = 1;
        return aclCreateTensor(&length_, 1, dtype_, &stride, 0, ACL_FORMAT_ND, &length_, 1, address_);
    }

    int64_t length_;
    aclDataType dtype_;
    void* address_ = nullptr;
    aclTensor* tensor_ = nullptr;
    aclTensorList* list_ = nullptr;
};

template <typename PhaseOne, typename PhaseTwo, typename... Arguments>
void Call(PhaseOne phaseOne, PhaseTwo phaseTwo, Arguments&&... arguments) {
    uint64_t size = 1;
    aclOpExecutor* executor = nullptr;
    CHECK_EQ(phaseOne(arguments..., &size, &executor), ACLNN_SUCCESS);
    CHECK_EQ(size, 0U);
    CHECK_EQ(phaseTwo(nullptr, 0, executor, nullptr), ACLNN_SUCCESS);
    CHECK_EQ(aclrtSynchronizeDevice(), ACL_SUCCESS);
}

}  // namespace

TEST(TheFirstAdamWStepMovesEachWeightByTheLearningRate) {
    for (const int64_t n : kSizes) {
        Vector<float> var(n, 1), m(n, 0), v(n, 0), grad(n, 3);
        Vector<float> one(1, 1), lr(1, 0.25f), zero(1, 0), beta(1, 0.5f);
        Call(aclnnApplyAdamWGetWorkspaceSize, aclnnApplyAdamW, var, m, v, one, one, lr, zero, beta, beta, zero, grad,
             nullptr, false, false);
        CHECK(var.Read() == std::vector<float>(n, 0.75f));
        CHECK(m.Read() == std::vector<float>(n, 1.5f));
        CHECK(v.Read() == std::vector<float>(n, 4.5f));
    }
}

TEST(DropoutFollowsItsMask) {
    for (const int64_t n : kSizes) {
        Vector<uint8_t> mask((n + 127) / 128 * 16, 0, ACL_UINT8);
        Vector<float> x(n, 3), out(n, -1);
        const aclIntArray* shape = aclCreateIntArray(&n, 1);
        Call(aclnnDropoutGenMaskV2GetWorkspaceSize, aclnnDropoutGenMaskV2, shape, 0.5, 1234, 0, ACL_FLOAT, mask);
        aclDestroyIntArray(shape);
        Call(aclnnDropoutDoMaskGetWorkspaceSize, aclnnDropoutDoMask, x, mask, 0.5, out);

        const std::vector<uint8_t> bits = mask.Read();
        const std::vector<float> values = out.Read();
        // From tests/reference/dropout_mask.json.
        CHECK(bits[0] == 0x9a && bits[1] == 0xc1 && bits[15] == 0xb2);
        for (int64_t i = 0; i < n; ++i) CHECK_EQ(values[i], (bits[i / 8] >> i % 8 & 1) != 0 ? 6.0f : 0.0f);
    }
}

TEST(SgdRoundsItsMasterIntoTheWeight) {
    for (const int64_t n : kSizes) {
        Vector<aclFloat16> weight(n, 0, ACL_FLOAT16), grad(n, aclFloatToFloat16(2), ACL_FLOAT16);
        Vector<float> master(n, 4);
        const float half = 0.5f;
        const aclFloatArray* halves = aclCreateFloatArray(&half, 1);
        Call(aclnnMultiMpSgdUpdateGetWorkspaceSize, aclnnMultiMpSgdUpdate, weight.AsList(), grad.AsList(), nullptr,
             master.AsList(), halves, halves, 0.0, 1.0, -1.0);
        aclDestroyFloatArray(halves);
        CHECK(master.Read() == std::vector<float>(n, 2));
        CHECK(weight.Read() == std::vector<aclFloat16>(n, aclFloatToFloat16(2)));
    }
}

// Python cannot make these descriptors.
TEST(DescriptorsThatMakeNoSenseAreRefused) {
    Vector<uint8_t> mask(16, 0, ACL_UINT8);
    Vector<float> out(4, 0);
    const auto refusal = [&](int64_t length, int64_t stride, int64_t offset, aclFormat format) {
        const int64_t storage = 4;
        aclTensor* x = aclCreateTensor(&length, 1, ACL_FLOAT, &stride, offset, format, &storage, 1, nullptr);
        uint64_t size = 0;
        aclOpExecutor* executor = nullptr;
        const aclnnStatus status = aclnnDropoutDoMaskGetWorkspaceSize(x, mask, 0.5, out, &size, &executor);
        aclDestroyTensor(x);
        CHECK_EQ(status, ACLNN_ERR_PARAM_INVALID);
        return std::string(ascendstepGetRecentErrMsg());
    };
    CHECK_CONTAINS(refusal(-4, 1, 0, ACL_FORMAT_ND), "self has shape [-4]");
    CHECK_CONTAINS(refusal(4, -1, 3, ACL_FORMAT_ND), "self has a negative");
    CHECK_CONTAINS(refusal(4, INT64_MAX, 0, ACL_FORMAT_ND), "impossibly large");
    CHECK_CONTAINS(refusal(4, 1, 1, ACL_FORMAT_ND), "reaches element 4 of a storage of 4");
    CHECK_CONTAINS(refusal(4, 1, 0, ACL_FORMAT_FRACTAL_NZ), "has the format 29, but must be ND");
    CHECK_CONTAINS(refusal(4, 1, 0, ACL_FORMAT_NDHWC), "has the format 27, but must be ND");

    aclOpExecutor* executor = nullptr;
    CHECK_EQ(aclnnDropoutDoMaskGetWorkspaceSize(out, mask, 0.5, out, nullptr, &executor), ACLNN_ERR_PARAM_NULLPTR);
    CHECK_CONTAINS(ascendstepGetRecentErrMsg(), "workspaceSize is null");
}
