// Operators by type. Libraries register theirs as they load.
#include <cstring>

#include "acl/failure.h"
#include "acl/handles.h"
#include "aclnn/combinations.h"
#include "aclnn/opdev/op_errno.h"
#include "aclnn/project.h"
#include "ascendstep/extensions.h"
#include "register/op_def_registry.h"

namespace ascendstep {
namespace {

// By folder.
struct Projects : std::map<std::string, Project, std::less<>> {};

// The project whose host code this thread is opening.
thread_local Project* loading = nullptr;

// The caller holds LockTables.
Project& RegisteringProject() { return loading ? *loading : Global<Projects>()[""]; }

Operator& RegisteringOperator(const std::string& type) {
    Project& project = RegisteringProject();
    Operator& op = project.operators[type];
    op.project = &project;
    return op;
}

const Project* FindProject(std::string_view folder) {
    const auto lock = LockTables();
    const auto found = Global<Projects>().find(folder);
    return found == Global<Projects>().end() ? nullptr : &found->second;
}

ge::graphStatus InferFirstInputsType(gert::InferDataTypeContext* context) {
    for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
        context->SetOutputDataType(i, context->GetInputDataType(0));
    }
    return ge::GRAPH_SUCCESS;
}

}  // namespace

bool RegisterOpDef(const ops::OpDef& definition) {
    const auto lock = LockTables();
    Operator& op = RegisteringOperator(definition.spec.type);
    if (op.definition) {
        // The order of linking would choose between them, so an edit to one might silently do nothing.
        if (loading) op.problem = Text("two files have OP_ADD(", definition.spec.type, "): keep one in op_host/");
        return false;
    }
    ops::OpDef::Spec& spec = op.definition.emplace(definition.spec);
    // This runs while a library loads, where nothing may be thrown.
    try {
        ExpandCombinations(spec);
    } catch (const Failure& failure) {
        op.problem = Text("the OpDef of ", spec.type, " is wrong: ", failure.what());
    }
    if (spec.aiCore.spec.tiling) op.functions.tiling = spec.aiCore.spec.tiling;
    if (spec.inferShape) op.functions.inferShape = spec.inferShape;
    if (spec.inferDataType) op.functions.inferDataType = spec.inferDataType;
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
    Operator& op = RegisteringOperator(opType);
    if (op.kernel.entry) return false;
    op.kernel.entry = entry;
    op.needsBlas = needsBlas;
    return true;
}

bool RegisterTilingData(const char* name, const optiling::TilingDef& layout) {
    const auto lock = LockTables();
    return RegisteringProject().tilingData.emplace(name, &layout).second;
}

const Project& LoadProject(const std::string& folder) {
    if (const Project* project = FindProject(folder)) return *project;
    // Only one thread's dlopen would run the registrations.
    const auto work = LockWork();
    if (const Project* project = FindProject(folder)) return *project;
    // The project joins the others only when it is whole, and keeps its address.
    Projects loaded;
    loaded[folder].folder = folder;
    const std::unique_ptr<Project, void (*)(Project*)> scope(loading = &loaded[folder],
                                                             [](Project*) { loading = nullptr; });
    OpenLibrary(folder + "/libhost.so");
    const auto lock = LockTables();
    return Global<Projects>().insert(loaded.extract(folder)).position->second;
}

const char* BareType(const char* opType) {
    const char* slash = std::strrchr(opType, '/');
    return slash ? slash + 1 : opType;
}

const Operator& FindOperator(const char* opType) {
    const char* type = BareType(opType);
    const Project* project = type == opType ? FindProject("") : &LoadProject({opType, type - 1});
    const auto lock = LockTables();
    if (project) {
        const auto found = project->operators.find(type);
        if (found != project->operators.end() && found->second.definition) {
            if (!found->second.problem.empty()) Fail(ACLNN_ERR_INNER, found->second.problem);
            return found->second;
        }
    }
    Fail(ACLNN_ERR_INNER_FIND_KERNEL_ERROR, "no OpDef is registered for ", type);
}

std::map<std::string, uint64_t> LaunchCounts() {
    std::map<std::string, uint64_t> counts;
    const auto lock = LockTables();
    for (const auto& [folder, project] : Global<Projects>()) {
        for (const auto& [type, op] : project.operators) counts[type] += op.launches;
    }
    return counts;
}

}  // namespace ascendstep

gert::OpImplRegisterV2::OpImplRegisterV2(const ge::char_t* opType) {
    const auto lock = ascendstep::LockTables();
    functions_ = &ascendstep::RegisteringOperator(opType).functions;
}

gert::OpImplRegisterV2& gert::OpImplRegisterV2::InferOutDataTypeSameWithFirstInput() {
    return InferDataType(ascendstep::InferFirstInputsType);
}

uint64_t ascendstepLaunchCount() {
    uint64_t total = 0;
    for (const auto& [type, count] : ascendstep::LaunchCounts()) total += count;
    return total;
}
