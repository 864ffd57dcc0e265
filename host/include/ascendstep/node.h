// One call of an operator, without its memory: what tiling and inference are given.
#pragma once

#include <vector>

#include "exe_graph/runtime/runtime_attrs.h"
#include "exe_graph/runtime/tensor.h"

namespace ascendstep {

using NodeTensor = gert::Tensor;

// The inputs, or the outputs. Each parameter of the OpDef has a run of the tensors, which may be empty.
struct NodeSide {
    std::vector<NodeTensor> tensors;
    std::vector<gert::AnchorInstanceInfo> parameters;

    const gert::AnchorInstanceInfo* Parameter(size_t irIndex) const {
        return irIndex < parameters.size() ? &parameters[irIndex] : nullptr;
    }
    const NodeTensor* At(size_t index) const { return index < tensors.size() ? &tensors[index] : nullptr; }
    const NodeTensor* At(size_t irIndex, size_t relativeIndex) const {
        const gert::AnchorInstanceInfo* run = Parameter(irIndex);
        return run && relativeIndex < run->GetInstanceNum() ? At(run->GetInstanceStart() + relativeIndex) : nullptr;
    }
};

struct Node {
    const char* type = "";
    NodeSide inputs;
    NodeSide outputs;
    gert::RuntimeAttrs attributes;
};

}  // namespace ascendstep
