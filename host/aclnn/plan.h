// What phase one decides. It owns copies of all it needs, so the caller may destroy its descriptors.
#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "aclnn/layout.h"
#include "aclnn/operator.h"

namespace ascendstep {

// A tensor that the caller passed. An in-place tensor is one operand.
struct PlannedTensor {
    const ops::OpParamDef* parameter;
    size_t relativeIndex;
    gert::Shape shape;
    Layout layout;
    ge::DataType dataType;
    bool written = false;
    // Where in the workspace a strided operand has its dense copy.
    size_t stagingOffset = 0;
};

// One input or output of the OpDef, as a run of operands.
struct KernelParameter {
    bool isList;
    size_t first;
    size_t count;
    // In place of operands, for an input that the caller gave on the host.
    std::vector<uint64_t> hostValues = {};
};

struct Plan {
    const Operator* op;
    int32_t device;
    std::vector<PlannedTensor> operands;
    // The inputs, then the outputs.
    std::vector<KernelParameter> parameters;
    // None if there is nothing to launch.
    std::optional<Tiling> tiling;
    Kernel kernel;
    size_t workspaceBytes = 0;
    // The size of the launch's arguments on CANN.
    size_t argumentBytes = 0;
};

// The address of each operand's first element. They are apart from the plan because they can be rebound.
using Addresses = std::vector<void*>;

Plan MakePlan(const Operator& op, std::initializer_list<OperatorArgument> arguments, int32_t device,
              Addresses& addresses);

// Fails, naming the operand, unless each lies in the memory of the plan's device.
void CheckAddresses(const Plan& plan, const Addresses& addresses, bool allowNull);

// Stages the strided operands, runs the kernel and copies back.
void RunPlan(const Plan& plan, const Addresses& addresses, void* workspace);

}  // namespace ascendstep
