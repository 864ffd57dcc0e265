// Operators by type. Libraries register theirs as they load.
#include <map>

#include "acl/failure.h"
#include "acl/handles.h"
#include "aclnn/opdev/op_errno.h"
#include "aclnn/operator.h"
#include "ascendstep/extensions.h"
#include "register/op_def_registry.h"

namespace ascendstep {
namespace {

struct Registry : std::map<std::string, Operator, std::less<>> {};

}  // namespace

bool RegisterOpDef(const ops::OpDef& definition) {
    const ops::OpDef::Spec& spec = definition.spec;
    const auto lock = LockTables();
    Operator& op = Global<Registry>()[spec.type];
    if (op.definition) return false;
    op.definition = spec;
    op.inputOfOutput.resize(spec.outputs.size());
    for (size_t output = 0; output < spec.outputs.size(); ++output) {
        for (size_t input = 0; input < spec.inputs.size(); ++input) {
            if (spec.inputs[input].spec.name == spec.outputs[output].spec.name) op.inputOfOutput[output] = input;
        }
    }
    return true;
}

bool RegisterKernel(const char* opType, KernelEntry entry, bool needsBlas) {
    const auto lock = LockTables();
    Operator& op = Global<Registry>()[opType];
    if (op.kernel) return false;
    op.kernel = entry;
    op.needsBlas = needsBlas;
    return true;
}

const Operator& FindOperator(const char* opType) {
    const auto lock = LockTables();
    const auto found = Global<Registry>().find(opType);
    if (found == Global<Registry>().end() || !found->second.definition) {
        Fail(ACLNN_ERR_INNER_FIND_KERNEL_ERROR, "no OpDef is registered for ", opType);
    }
    return found->second;
}

std::map<std::string, uint64_t> LaunchCounts() {
    std::map<std::string, uint64_t> counts;
    const auto lock = LockTables();
    for (const auto& [type, op] : Global<Registry>()) counts[type] = op.launches;
    return counts;
}

}  // namespace ascendstep

uint64_t ascendstepLaunchCount() {
    uint64_t total = 0;
    for (const auto& [type, count] : ascendstep::LaunchCounts()) total += count;
    return total;
}
