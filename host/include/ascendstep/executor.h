// The generic executor, which stands in for the aclnn pair that CANN generates from an OpDef.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <variant>

#include "aclnn/acl_meta.h"
#include "ascendstep/kernel_entry.h"

namespace ascendstep {

// For a parameter that a later version of the operator added: an input is absent, and an attribute has its default.
struct Omitted {};

using OperatorArgument =
    std::variant<const aclTensor*, const aclTensorList*, const aclScalar*, const aclScalarList*, const aclIntArray*,
                 const aclFloatArray*, const aclBoolArray*, const char*, bool, int64_t, double, Omitted>;

// Phase one. Arguments come in the generated pair's order: inputs, attributes, then outputs that are not also inputs.
// For an operator that `ascendstep build` built, `opType` is the build's folder, a slash and the type.
ACL_FUNC_VISIBILITY aclnnStatus PlanOperator(const char* opType, std::initializer_list<OperatorArgument> arguments,
                                             uint64_t* workspaceSize, aclOpExecutor** executor);

// Phase two.
ACL_FUNC_VISIBILITY aclnnStatus LaunchOperator(const char* opType, void* workspace, uint64_t workspaceSize,
                                               aclOpExecutor* executor, aclrtStream stream);

ACL_FUNC_VISIBILITY bool RegisterKernel(const char* opType, KernelEntry entry, bool needsBlas = false);

}  // namespace ascendstep
