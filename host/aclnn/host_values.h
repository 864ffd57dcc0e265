// Numbers that the caller gives on the host, and that the kernel reads as a tensor.
#pragma once

#include <vector>

#include "aclnn/opdev/common_types.h"
#include "ascendstep/node.h"

namespace ascendstep {

// Writes one element of `dataType`.
void StoreScalar(const aclScalar& scalar, ge::DataType dataType, void* element);

// A vector of these values. With DT_UNDEFINED it has the dtype of the first.
NodeTensor HostTensor(const std::vector<aclScalar>& values, ge::DataType dataType);

}  // namespace ascendstep
