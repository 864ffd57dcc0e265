// The generic executor, which stands in for the aclnn pair that CANN generates from an OpDef.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <variant>

#include "aclnn/acl_meta.h"

namespace ascendstep {

using OperatorArgument = std::variant<const aclTensor*, const aclTensorList*, const aclIntArray*, const aclFloatArray*,
                                      const aclBoolArray*, bool, int64_t, double>;

// Phase one. Arguments come in the generated pair's order: inputs, attributes, then outputs that are not also inputs.
ACL_FUNC_VISIBILITY aclnnStatus PlanOperator(const char* opType, std::initializer_list<OperatorArgument> arguments,
                                             uint64_t* workspaceSize, aclOpExecutor** executor);

// Phase two.
ACL_FUNC_VISIBILITY aclnnStatus LaunchOperator(const char* opType, void* workspace, uint64_t workspaceSize,
                                               aclOpExecutor* executor, aclrtStream stream);

// Takes one address for each input and output of the OpDef, then the workspace and the tiling data.
using KernelEntry = void (*)(uint8_t* const* arguments);

ACL_FUNC_VISIBILITY bool RegisterKernel(const char* opType, KernelEntry entry, bool needsBlas = false);

template <typename... Addresses, size_t... I>
void CallKernel(void (*kernel)(Addresses...), uint8_t* const* arguments, std::index_sequence<I...>) {
    kernel(arguments[I]...);
}

template <typename... Addresses>
void CallKernel(void (*kernel)(Addresses...), uint8_t* const* arguments) {
    CallKernel(kernel, arguments, std::index_sequence_for<Addresses...>());
}

}  // namespace ascendstep
