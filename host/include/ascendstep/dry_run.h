// Runs a registered operator's inference or tiling alone, with no device and no memory.
// Everything here throws a std::exception that says why, where phase one would return a status.
#pragma once

#include <cstdint>
#include <vector>

#include "aclnn/acl_meta.h"
#include "ascendstep/tiling.h"
#include "exe_graph/runtime/runtime_attrs.h"
#include "graph/types.h"

namespace ascendstep {

struct TensorType {
    std::vector<int64_t> shape;
    ge::DataType dataType = ge::DT_FLOAT;

    bool operator==(const TensorType& other) const { return shape == other.shape && dataType == other.dataType; }
};

// For each parameter of the OpDef, its tensors: one, none for an absent optional, or a list's.
using Parameters = std::vector<std::vector<TensorType>>;

struct DryCall {
    const char* opType;
    Parameters inputs;
    // Each is a bool, an int64_t, a float or a gert::TypedContinuousVector, as the OpDef declares it.
    std::vector<gert::RuntimeAttrs::Value> attributes = {};
    // Inferred if left empty. An output list is then as long as the input of its name, or else the first input list.
    Parameters outputs = {};
};

ACL_FUNC_VISIBILITY Parameters InferOutputs(const DryCall& call);

// The block dim is 0 if there is nothing to launch.
ACL_FUNC_VISIBILITY Tiling RunTiling(const DryCall& call, const char* socName = "Ascend910B1");

// The tiling that phase one chose. Phase one accepts null addresses, so this too needs no memory.
ACL_FUNC_VISIBILITY Tiling TilingOf(aclOpExecutor* executor);

}  // namespace ascendstep
