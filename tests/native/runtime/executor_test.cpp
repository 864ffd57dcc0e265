// The generic executor, on either backend.
#include <utility>

#include "ascendstep/dry_run.h"
#include "fixtures.h"

TEST(InPlaceArgumentAndOptionalInput) {
    Device device;
    Tensor x({1, 2}), bias({10, 20}), old({0, 0});
    CHECK_OK(CallScale(x, 2, old).Run());
    CHECK(x.Read() == Floats({2, 4}) && old.Read() == Floats({1, 2}));
    CHECK_OK(CallScale(x, 3, old, &bias).Run());
    CHECK(x.Read() == Floats({16, 32}));
}

TEST(StridedInputsGoThroughTheWorkspace) {
    Device device;
    Tensor x({-1, 1, 2, -1, 3, 4, -1}, {2, 2}, {1, 3}, 1);
    Tensor reversedAndBroadcast({10, 20}, {2, 2}, {0, -1}, 1);
    Tensor old({0, 0, 0, 0}, {2, 2});
    const Call call = CallScale(x, 2, old, &reversedAndBroadcast);
    CHECK_EQ(call.workspaceSize, 1024u + 16);
    CHECK_OK(call.Run());
    CHECK(old.Read() == Floats({1, 3, 2, 4}));
    CHECK(x.Read() == Floats({-1, 22, 24, -1, 16, 18, -1}));
    CHECK(reversedAndBroadcast.Read() == Floats({10, 20}));
}

TEST(PhaseOneRefusesWhatTheOpDefDoesNotAllow) {
    Device device;
    Tensor x({1, 2}), old({0, 0});
    const auto statusWith = [&](const Tensor& out) { return CallScale(x, 2, out).status; };
    CHECK_FAILS(statusWith(Tensor({0, 0, 0}, {2}, {2})), ACLNN_ERR_PARAM_INVALID, "old: it is strided");
    CHECK_FAILS(statusWith(Tensor({0, 0, 0})), ACLNN_ERR_PARAM_INVALID, "shape [3], but inference gives [2]");
    CHECK_FAILS(statusWith(Tensor({0, 0}, {2}, {}, 0, ACL_INT32)), ACLNN_ERR_PARAM_INVALID,
                "old is int32, but here it must be float32");
    CHECK_FAILS(statusWith(Tensor({0, 0}, {2}, {}, 0, ACL_FLOAT, ACL_FORMAT_FRACTAL_NZ)), ACLNN_ERR_PARAM_INVALID,
                "format 29");
    CHECK_FAILS(statusWith(Tensor({0, 0}, {-2})), ACLNN_ERR_PARAM_INVALID, "dimension 0 is -2");
    CHECK_FAILS(statusWith(Tensor({0, 0}, {INT64_MAX, 4})), ACLNN_ERR_PARAM_INVALID, "too large");
    const aclTensor* none = nullptr;
    CHECK_FAILS(Call("Scale", {none, none, 2.0, old.handle}).status, ACLNN_ERR_PARAM_NULLPTR, "x is null");
    CHECK_FAILS(Call("Scale", {x.handle, none, true, old.handle}).status, ACLNN_ERR_INNER, "factor");
    CHECK_FAILS(Call("Missing", {}).status, ACLNN_ERR_INNER_FIND_KERNEL_ERROR, "Missing");
    CHECK_FAILS(Call("Probe", {x.handle, int64_t{0}}).status, ACLNN_ERR_INNER_TILING_ERROR, "block dim of 0");
    CHECK_OK(CallScale(x, 2, Tensor({0, 0}, {2}, {}, 0, ACL_FLOAT, ACL_FORMAT_NCL)).Run());
}

TEST(EmptyOutputsLaunchNothing) {
    Device device;
    Tensor x({}, {0, 3}), old({}, {0, 3}), scalar({5}, Dims{}), oldScalar({0}, Dims{});
    const uint64_t launches = ascendstepLaunchCount();
    CHECK_OK(CallScale(x, 2, old).Run());
    CHECK_EQ(ascendstepLaunchCount(), launches);
    CHECK_OK(CallScale(scalar, 2, oldScalar).Run());
    CHECK_EQ(ascendstepLaunchCount(), launches + 1);
    CHECK_EQ(scalar.Read()[0], 10);
}

TEST(AnExecutorIsUsedOnceAndOutlivesItsDescriptors) {
    Device device;
    Tensor x({1, 2}), old({0, 0});
    const Call call = CallScale(x, 2, old);
    aclDestroyTensor(std::exchange(x.handle, nullptr));
    CHECK_FAILS(ascendstep::LaunchOperator("Probe", nullptr, 0, call.executor, nullptr), ACLNN_ERR_PARAM_INVALID,
                "is for Scale");
    CHECK_OK(call.Run());
    CHECK_FAILS(call.Run(), ACLNN_ERR_PARAM_INVALID, "already used");
    CHECK(x.Read() == Floats({2, 4}));
}

TEST(PhaseTwoChecksTheWorkspace) {
    Device device;
    Tensor x({1, 2}), old({0, 0});
    Call call = CallScale(x, 2, old);
    CHECK_OK(aclSetAclOpExecutorRepeatable(call.executor));
    CHECK_FAILS(ascendstep::LaunchOperator("Scale", nullptr, 100, call.executor, nullptr), ACLNN_ERR_PARAM_NULLPTR,
                "workspace is null");
    call.workspaceSize = 99;
    CHECK_FAILS(call.Run(), ACLNN_ERR_PARAM_INVALID, "asked for 100");
    CHECK_OK(aclDestroyAclOpExecutor(call.executor));
    CHECK(x.Read() == Floats({1, 2}));
}

TEST(ARepeatableExecutorTakesNewAddresses) {
    Device device;
    Tensor x({0, 1}, {1}, {}, 1), other({0, 5}), old({0}), otherOld({0});
    CHECK_OK(aclSetRawTensorAddr(x.handle, nullptr));
    const Call call = CallScale(x, 2, old);
    CHECK_OK(aclSetAclOpExecutorRepeatable(call.executor));
    CHECK_FAILS(call.Launch(), ACLNN_ERR_PARAM_NULLPTR, "x: its address is null");
    CHECK_OK(aclSetInputTensorAddr(call.executor, 0, x.handle, x.address));
    CHECK_OK(call.Launch());
    CHECK_OK(aclSetOutputTensorAddr(call.executor, 0, x.handle, other.address));
    CHECK_OK(aclSetTensorAddr(call.executor, 3, old.handle, otherOld.address));
    CHECK_FAILS(aclSetInputTensorAddr(call.executor, 1, x.handle, x.address), ACLNN_ERR_PARAM_INVALID, "index 1");
    CHECK_OK(call.Launch());
    CHECK_OK(aclDestroyAclOpExecutor(call.executor));
    CHECK_OK(aclrtSynchronizeStream(nullptr));
    CHECK(x.Read() == Floats({0, 2}) && other.Read() == Floats({0, 10}));
    CHECK(old.Read() == Floats({1}) && otherOld.Read() == Floats({5}));
}

TEST(TensorLists) {
    Device device;
    Tensor matrix({1, 2, 3, 4}, {2, 2}), scalar({5}, Dims{}), empty({}, {0}), strided({6, 0, 7}, {2}, {2}), spare({8});
    std::vector<aclTensor*> items;
    for (Tensor* tensor : {&matrix, &scalar, &empty, &strided}) items.push_back(std::exchange(tensor->handle, nullptr));
    aclTensorList* list = aclCreateTensorList(items.data(), items.size());
    const Floats values{10, 20, 30, 40};
    aclFloatArray* amounts = aclCreateFloatArray(values.data(), values.size());
    const Call call("AddToEach", {list, amounts});
    CHECK_OK(aclSetAclOpExecutorRepeatable(call.executor));
    CHECK_OK(call.Run());
    CHECK(matrix.Read() == Floats({11, 12, 13, 14}) && strided.Read() == Floats({46, 0, 47}));
    CHECK_OK(aclSetDynamicInputTensorAddr(call.executor, 0, 1, list, spare.address));
    CHECK_FAILS(aclSetDynamicOutputTensorAddr(call.executor, 0, 4, list, nullptr), ACLNN_ERR_PARAM_INVALID, "tensor 4");
    CHECK_OK(call.Run());
    CHECK(scalar.Read() == Floats({25}) && spare.Read() == Floats({28}));
    CHECK_OK(aclDestroyAclOpExecutor(call.executor));
    aclDestroyFloatArray(amounts);
    const uint64_t live = ascendstepLiveObjects();
    aclDestroyTensorList(list);
    CHECK_EQ(ascendstepLiveObjects(), live - 5);
}

template <typename Body>
static std::string Thrown(Body body) {
    try {
        body();
    } catch (const std::exception& error) {
        return error.what();
    }
    return "";
}

TEST(DryRunsNeedNoDevice) {
    using namespace ascendstep;
    const TensorType huge{{(int64_t{1} << 32) + 1}, ge::DT_INT32};
    const DryCall call{"Scale", {{huge}, {huge}}, {0.5f}};
    CHECK(InferOutputs(call) == Parameters({{huge}, {huge}}));
    const Tiling tiling = RunTiling(call, "Ascend910B4");
    CHECK(tiling.blockDim == 1 && tiling.key == 1 && tiling.workspaceBytes == 100);
    CHECK(tiling.As<ScaleTiling>().count == huge.shape[0] && tiling.As<ScaleTiling>().cores == 40);
    CHECK_CONTAINS(Thrown([&] { RunTiling(call, "Ascend910_9381"); }), "AddConfig(\"ascend910_93\")");
    CHECK_CONTAINS(Thrown([&] { RunTiling(call, "Ascend310"); }), "choose one of Ascend910B1");

    const auto tileList = [&](size_t tensors, size_t amounts) {
        const std::vector<TensorType> list(tensors, huge);
        return Thrown(
            [&] { RunTiling({"AddToEach", {list}, {gert::TypedContinuousVector(Floats(amounts))}, {list}}); });
    };
    CHECK_EQ(tileList(256, 256), "");
    CHECK_CONTAINS(tileList(257, 257), "the limit is 256");
    CHECK_CONTAINS(tileList(2, 1), "tiling failed");
}

TEST(FloatAttributesAreNarrowed) {
    Device device;
    Tensor x({1}), old({0});
    const Call call = CallScale(x, 0.1, old);
    CHECK_EQ(ascendstep::TilingOf(call.executor).As<ScaleTiling>().factor, 0.1f);
    CHECK_OK(aclDestroyAclOpExecutor(call.executor));
}
