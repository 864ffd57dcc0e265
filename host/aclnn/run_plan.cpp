// The work that phase two enqueues.
#include <cstring>

#include "acl/failure.h"
#include "aclnn/host_values.h"
#include "aclnn/plan.h"
#include "blas.h"

namespace ascendstep {
namespace {

// As nnopbase writes it: the byte offset of the addresses, each tensor's rank and dimensions, then the addresses.
void AppendListDescriptor(const Plan& plan, const KernelParameter& list, const std::vector<uint8_t*>& dense,
                          std::vector<uint64_t>& words) {
    const size_t start = words.size();
    words.push_back(0);
    for (size_t i = list.first; i < list.first + list.count; ++i) {
        const gert::Shape& shape = plan.operands[i].shape;
        words.push_back(uint64_t{1} << 32 | shape.GetDimNum());
        words.insert(words.end(), &shape[0], &shape[0] + shape.GetDimNum());
    }
    words[start] = (words.size() - start) * sizeof(uint64_t);
    for (size_t i = list.first; i < list.first + list.count; ++i) {
        words.push_back(reinterpret_cast<uintptr_t>(dense[i]));
    }
}

void SetArguments(const Plan& plan, const std::vector<uint8_t*>& dense, backend::KernelCall& call) {
    const std::vector<uint8_t>& tiling = plan.tiling->data;
    std::vector<uint64_t>& words = call.argumentData;
    words.resize(tiling.size() / sizeof(uint64_t) + 1);
    std::copy(tiling.begin(), tiling.end(), reinterpret_cast<uint8_t*>(words.data()));

    std::vector<size_t> descriptorStarts;
    for (const KernelParameter& parameter : plan.parameters) {
        descriptorStarts.push_back(words.size());
        if (parameter.isList) AppendListDescriptor(plan, parameter, dense, words);
        words.insert(words.end(), parameter.hostValues.begin(), parameter.hostValues.end());
    }
    // The kernel writes a rank and up to eight dimensions for each output whose shape it computes.
    const size_t shapesStart = words.size();
    for (const ops::OpParamDef& output : plan.op->definition->outputs) {
        if (output.spec.shapeIsComputed) words.resize(words.size() + 12);
    }
    for (size_t i = 0; i < plan.parameters.size(); ++i) {
        const KernelParameter& parameter = plan.parameters[i];
        auto* descriptor = reinterpret_cast<uint8_t*>(words.data() + descriptorStarts[i]);
        const bool isOnHost = !parameter.hostValues.empty() || (parameter.isList && parameter.count > 0);
        call.arguments.push_back(isOnHost ? descriptor : parameter.count > 0 ? dense[parameter.first] : nullptr);
    }
    if (words.size() > shapesStart) call.arguments.push_back(reinterpret_cast<uint8_t*>(words.data() + shapesStart));
    call.arguments.push_back(call.workspace);
    call.arguments.push_back(reinterpret_cast<uint8_t*>(words.data()));
}

void FillWithInitialValue(const PlannedTensor& operand, uint8_t* dense) {
    const size_t itemBytes = ge::GetSizeByDataType(operand.dataType);
    uint8_t item[sizeof(uint64_t)];
    StoreScalar(aclScalar(&*operand.parameter->spec.initialValue, ge::DT_UINT64), operand.dataType, item);
    for (size_t at = 0; at < operand.layout.DenseBytes(); at += itemBytes) std::memcpy(dense + at, item, itemBytes);
}

}  // namespace

void RunPlan(const Plan& plan, const Addresses& addresses, void* workspace) {
    const Tiling& tiling = *plan.tiling;
    const int32_t device = plan.device;
    const char* name = plan.op->definition->type.c_str();
    backend::KernelCall call{name, plan.kernel, device, tiling.blockDim, tiling.key, {}, nullptr, 0, {}};
    std::vector<uint8_t*> given(addresses.size()), dense(addresses.size());
    try {
        CheckAddresses(plan, addresses, false);
        call.workspaceBytes = tiling.workspaceBytes;
        if (call.workspaceBytes > 0) call.workspace = backend::AccessWorkspace(device, workspace, call.workspaceBytes);
        for (size_t i = 0; i < addresses.size(); ++i) {
            const PlannedTensor& operand = plan.operands[i];
            dense[i] = given[i] = operand.layout.Access(device, addresses[i]);
            if (operand.layout.IsDense()) continue;
            const void* staging = static_cast<uint8_t*>(workspace) + operand.stagingOffset;
            dense[i] = backend::Access(device, staging, operand.layout.DenseBytes());
            operand.layout.Gather(given[i], dense[i]);
        }
    } catch (const Failure& failure) {
        Fail(ACL_ERROR_RT_AICORE_EXCEPTION, name, " lost a tensor or its workspace before it ran: ", failure.what());
    }
    for (size_t i = 0; i < addresses.size(); ++i) {
        if (plan.operands[i].parameter->spec.initialValue) FillWithInitialValue(plan.operands[i], dense[i]);
        if (plan.kernel.strict) continue;
        const PlannedTensor& operand = plan.operands[i];
        call.tensors.push_back({operand.parameter->spec.name.c_str(), dense[i], operand.layout.DenseBytes(),
                                operand.layout.EndsStorage()});
    }
    SetArguments(plan, dense, call);
    // The simulator's cores take turns, so it has one product under way at a time.
    if (plan.op->needsBlas) ascendstepRequireBlasRoom(backend::kSeparateDevice ? 1 : tiling.blockDim);
    backend::Run(call);
    for (size_t i = 0; i < addresses.size(); ++i) {
        const PlannedTensor& operand = plan.operands[i];
        if (operand.written && !operand.layout.IsDense()) operand.layout.Scatter(dense[i], given[i]);
    }
}

}  // namespace ascendstep
