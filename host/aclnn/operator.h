// A registered operator, and what can be decided about a call of it without touching memory.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "register/op_def.h"

namespace ascendstep {

struct Project;

struct Operator {
    const Project* project = nullptr;
    // With its combinations expanded.
    std::optional<ops::OpDef::Spec> definition;
    // What is wrong with the OpDef, if anything.
    std::string problem;
    OperatorFunctions functions;
    // Only for an operator that is linked in.
    Kernel kernel;
    bool needsBlas = false;
    // For each output, the input of the same name, if any: together they are one in-place argument.
    std::vector<std::optional<size_t>> inputOfOutput;
    mutable std::atomic<uint64_t> launches{0};
};

// The type without the folder of its project.
const char* BareType(const char* opType);

// Fails unless its OpDef is registered.
const Operator& FindOperator(const char* opType);

// How often each operator was enqueued, by type.
std::map<std::string, uint64_t> LaunchCounts();

// "x", or "x[2]" in a list.
std::string TensorName(const ops::OpParamDef& parameter, size_t relativeIndex);

// Calls visit(parameter, index within the parameter, tensor).
template <typename Side, typename Visit>
void ForEachTensor(const std::deque<ops::OpParamDef>& defs, Side& side, Visit visit) {
    for (size_t ir = 0; ir < defs.size(); ++ir) {
        const gert::AnchorInstanceInfo& run = side.parameters[ir];
        for (size_t i = 0; i < run.GetInstanceNum(); ++i) visit(defs[ir], i, side.tensors[run.GetInstanceStart() + i]);
    }
}

NodeTensor DescribeTensor(const gert::Shape& shape, ge::DataType dataType, ge::Format format = ge::FORMAT_ND);

struct Inferred {
    std::vector<gert::Shape> shapes;
    std::vector<ge::DataType> dataTypes;
};

// Of the node's outputs, this reads only their number.
Inferred Infer(const Operator& op, const Node& node);

// Checks the call against the OpDef and its inference, and tiles it. There is no tiling if all outputs are empty.
std::optional<Tiling> CheckAndTile(const Operator& op, Node& node, fe::PlatFormInfos platform);

}  // namespace ascendstep
