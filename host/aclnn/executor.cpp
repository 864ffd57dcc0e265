// The two phases, and the executor that lives between them.
#include "ascendstep/executor.h"

#include "acl/context.h"
#include "aclnn/opdev/op_errno.h"
#include "aclnn/plan.h"
#include "aclnn/project.h"
#include "ascendstep/dry_run.h"
#include "ascendstep/extensions.h"
#include "blas.h"

namespace ascendstep {
namespace {

struct Executor {
    // Shared with the launches that are still in a stream.
    std::shared_ptr<const Plan> plan;
    Addresses addresses;
    bool repeatable = false;
};

std::atomic<uint64_t> planCount{0};
std::atomic<uint64_t> largestArguments{0};

void NoteArguments(uint64_t bytes) {
    for (uint64_t seen = largestArguments; seen < bytes && !largestArguments.compare_exchange_weak(seen, bytes);) {
    }
}

Handles<Executor>& Executors() { return Global<Handles<Executor>>(); }

std::shared_ptr<Executor> FindExecutor(aclOpExecutor* handle) {
    if (!handle) Fail(ACLNN_ERR_PARAM_NULLPTR, "executor is null");
    auto executor = Executors().Find(handle);
    if (!executor) {
        Fail(ACLNN_ERR_PARAM_INVALID,
             "the executor was destroyed or already used; aclSetAclOpExecutorRepeatable keeps one for reuse");
    }
    return executor;
}

// Runs a call into the runtime, whose errors aclnn reports under one status.
template <typename Call>
auto InRuntime(Call call) {
    try {
        return call();
    } catch (const Failure& failure) {
        throw Failure(ACLNN_ERR_RUNTIME_ERROR, failure.what());
    }
}

void CheckWorkspace(const Plan& plan, void* workspace, uint64_t workspaceSize) {
    if (workspaceSize < plan.workspaceBytes) {
        Fail(ACLNN_ERR_PARAM_INVALID, "workspaceSize is ", workspaceSize, ", but phase one asked for ",
             plan.workspaceBytes);
    }
    if (plan.workspaceBytes == 0) return;
    if (!workspace) Fail(ACLNN_ERR_PARAM_NULLPTR, "workspace is null");
    try {
        backend::CheckRange(plan.device, workspace, plan.workspaceBytes);
    } catch (const Failure& failure) {
        Fail(ACLNN_ERR_PARAM_INVALID, "workspace: ", failure.what());
    }
}

enum class Side { kInputs, kOutputs, kBoth };

struct Parameters {
    const KernelParameter* first;
    const KernelParameter* last;

    const KernelParameter* begin() const { return first; }
    const KernelParameter* end() const { return last; }
    size_t size() const { return last - first; }
    const KernelParameter& operator[](size_t index) const { return first[index]; }
};

Parameters ParametersOf(const Plan& plan, Side side) {
    const KernelParameter* first = plan.parameters.data();
    const KernelParameter* firstOutput = first + plan.op->definition->inputs.size();
    return {side == Side::kOutputs ? firstOutput : first,
            side == Side::kInputs ? firstOutput : first + plan.parameters.size()};
}

void Rebind(Executor& executor, size_t operand, const aclTensor* tensor, void* addr) {
    Required(tensor, "tensor", ACLNN_ERR_PARAM_NULLPTR).SetStorageAddr(addr);
    executor.addresses[operand] = tensor->GetData();
}

aclnnStatus RebindTensor(const char* function, aclOpExecutor* handle, Side side, size_t index, aclTensor* tensor,
                         void* addr) {
    return Guard(function, [&] {
        const auto executor = FindExecutor(handle);
        size_t skipped = 0;
        for (const KernelParameter& parameter : ParametersOf(*executor->plan, side)) {
            const size_t relativeIndex = index - skipped;
            if (relativeIndex < parameter.count)
                return Rebind(*executor, parameter.first + relativeIndex, tensor, addr);
            // An absent optional keeps its place in the count.
            skipped += std::max<size_t>(parameter.count, 1);
            if (skipped > index) break;
        }
        Fail(ACLNN_ERR_PARAM_INVALID, "there is no tensor at index ", index);
    });
}

aclnnStatus RebindListItem(const char* function, aclOpExecutor* handle, Side side, size_t irIndex, size_t relativeIndex,
                           aclTensorList* tensors, void* addr) {
    return Guard(function, [&] {
        const auto executor = FindExecutor(handle);
        const aclTensorList& list = Required(tensors, "tensors", ACLNN_ERR_PARAM_NULLPTR);
        const Parameters parameters = ParametersOf(*executor->plan, side);
        if (irIndex >= parameters.size() || !parameters[irIndex].isList ||
            relativeIndex >= std::min<size_t>(parameters[irIndex].count, list.Size())) {
            Fail(ACLNN_ERR_PARAM_INVALID, "there is no list at index ", irIndex, " with a tensor ", relativeIndex);
        }
        Rebind(*executor, parameters[irIndex].first + relativeIndex, list[relativeIndex], addr);
    });
}

}  // namespace

aclnnStatus PlanOperator(const char* opType, std::initializer_list<OperatorArgument> arguments, uint64_t* workspaceSize,
                         aclOpExecutor** executor) {
    return Guard(BareType(opType), [&] {
        Required(workspaceSize, "workspaceSize", ACLNN_ERR_PARAM_NULLPTR);
        Required(executor, "executor", ACLNN_ERR_PARAM_NULLPTR);
        const Operator& op = FindOperator(opType);
        if (op.project->folder.empty() && !op.kernel.entry)
            Fail(ACLNN_ERR_INNER_FIND_KERNEL_ERROR, "no kernel is registered");
        if (op.needsBlas && ascendstepBlasError()) Fail(ACLNN_ERR_INNER_FIND_KERNEL_ERROR, ascendstepBlasError());
        const int32_t device = InRuntime(CurrentContext)->device;
        auto made = std::make_shared<Executor>();
        made->plan = std::make_shared<const Plan>(MakePlan(op, arguments, device, made->addresses));
        // A null address may still be bound before phase two.
        CheckAddresses(*made->plan, made->addresses, true);
        *workspaceSize = made->plan->workspaceBytes;
        *executor = static_cast<aclOpExecutor*>(Executors().Add(std::move(made)));
        ++planCount;
    });
}

aclnnStatus LaunchOperator(const char* opType, void* workspace, uint64_t workspaceSize, aclOpExecutor* handle,
                           aclrtStream streamHandle) {
    return Guard(BareType(opType), [&] {
        const auto executor = FindExecutor(handle);
        const Plan& plan = *executor->plan;
        if (plan.op->definition->type != BareType(opType)) {
            Fail(ACLNN_ERR_PARAM_INVALID, "the executor is for ", plan.op->definition->type);
        }
        // Even a launch that fails uses it up, so that no caller has to wonder who frees it.
        if (!executor->repeatable) Executors().Remove(handle);
        const auto stream = InRuntime([&] { return StreamForWork(streamHandle); });
        const int32_t device = stream->device;
        if (device != plan.device) {
            Fail(ACLNN_ERR_PARAM_INVALID, "phase one ran on device ", plan.device, ", but the stream is on ", device);
        }
        if (!plan.tiling) return;
        CheckWorkspace(plan, workspace, workspaceSize);
        CheckAddresses(plan, executor->addresses, false);
        stream->Enqueue([plan = executor->plan, addresses = executor->addresses, workspace] {
            RunPlan(*plan, addresses, workspace);
        });
        ++plan.op->launches;
        NoteArguments(plan.argumentBytes);
    });
}

Tiling TilingOf(aclOpExecutor* executor) { return FindExecutor(executor)->plan->tiling.value_or(Tiling{}); }

}  // namespace ascendstep

using namespace ascendstep;

uint64_t ascendstepPlanCount() { return planCount; }

uint64_t ascendstepTakeLargestArguments() { return largestArguments.exchange(0); }

aclError ascendstepGetTiling(aclOpExecutor* executor, uint32_t* blockDim, void* data, size_t capacity) {
    return Guard(__func__, [&] {
        const Tiling tiling = TilingOf(executor);
        *blockDim = tiling.blockDim;
        std::copy_n(tiling.data.begin(), std::min(capacity, tiling.data.size()), static_cast<uint8_t*>(data));
    });
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) {
    return Guard(__func__, [&] { FindExecutor(executor)->repeatable = true; });
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
    return Guard(__func__, [&] {
        FindExecutor(executor);
        Executors().Remove(executor);
    });
}

aclnnStatus aclSetInputTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor, void* addr) {
    return RebindTensor(__func__, executor, Side::kInputs, index, tensor, addr);
}

aclnnStatus aclSetOutputTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor, void* addr) {
    return RebindTensor(__func__, executor, Side::kOutputs, index, tensor, addr);
}

aclnnStatus aclSetTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor, void* addr) {
    return RebindTensor(__func__, executor, Side::kBoth, index, tensor, addr);
}

aclnnStatus aclSetDynamicInputTensorAddr(aclOpExecutor* executor, size_t irIndex, size_t relativeIndex,
                                         aclTensorList* tensors, void* addr) {
    return RebindListItem(__func__, executor, Side::kInputs, irIndex, relativeIndex, tensors, addr);
}

aclnnStatus aclSetDynamicOutputTensorAddr(aclOpExecutor* executor, size_t irIndex, size_t relativeIndex,
                                          aclTensorList* tensors, void* addr) {
    return RebindListItem(__func__, executor, Side::kOutputs, irIndex, relativeIndex, tensors, addr);
}

aclnnStatus aclSetDynamicTensorAddr(aclOpExecutor* executor, size_t irIndex, size_t relativeIndex,
                                    aclTensorList* tensors, void* addr) {
    return RebindListItem(__func__, executor, Side::kBoth, irIndex, relativeIndex, tensors, addr);
}
