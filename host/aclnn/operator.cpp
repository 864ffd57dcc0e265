#include "aclnn/operator.h"

#include <algorithm>
#include <memory>

#include "acl/failure.h"
#include "aclnn/combinations.h"
#include "aclnn/opdev/op_errno.h"
#include "aclnn/project.h"
#include "op_common/log/log.h"
#include "op_host/log.h"

namespace ascendstep {
namespace {

using ParameterDefs = std::deque<ops::OpParamDef>;

constexpr size_t kMaxListLength = 256;

void CheckCounts(const ParameterDefs& defs, const NodeSide& side) {
    if (side.parameters.size() != defs.size()) {
        Fail(ACLNN_ERR_INNER, side.parameters.size(), " parameters were given where the OpDef has ", defs.size());
    }
    for (size_t ir = 0; ir < defs.size(); ++ir) {
        const auto& spec = defs[ir].spec;
        const size_t count = side.parameters[ir].GetInstanceNum();
        const size_t limit = spec.option == ops::DYNAMIC ? kMaxListLength : 1;
        if (count == 0 && spec.option == ops::REQUIRED) Fail(ACLNN_ERR_PARAM_NULLPTR, spec.name, " is null");
        if (count > limit) Fail(ACLNN_ERR_PARAM_INVALID, spec.name, " has ", count, " tensors; the limit is ", limit);
    }
}

void CheckInputsAndAttributes(const ops::OpDef::Spec& def, const Node& node) {
    CheckCounts(def.inputs, node.inputs);
    if (node.attributes.GetAttrNum() != def.attributes.size()) {
        Fail(ACLNN_ERR_INNER, node.attributes.GetAttrNum(), " attributes were given where the OpDef has ",
             def.attributes.size());
    }
    for (size_t i = 0; i < def.attributes.size(); ++i) {
        if (node.attributes.At(i).index() != def.attributes[i].spec.defaultValue.index()) {
            Fail(ACLNN_ERR_INNER, "attribute ", def.attributes[i].spec.name, " is not of its declared type");
        }
    }
}

void CheckOutputs(const Operator& op, const Node& node) {
    using Ops::Base::ToString;
    const Inferred inferred = Infer(op, node);
    size_t i = 0;
    ForEachTensor(
        op.definition->outputs, node.outputs,
        [&](const ops::OpParamDef& parameter, size_t relativeIndex, const NodeTensor& given) {
            if (op.functions.inferShape && given.GetOriginShape() != inferred.shapes[i]) {
                Fail(ACLNN_ERR_PARAM_INVALID, TensorName(parameter, relativeIndex), " has shape ",
                     ToString(given.GetOriginShape()), ", but inference gives ", ToString(inferred.shapes[i]));
            }
            if (op.functions.inferDataType && given.GetDataType() != inferred.dataTypes[i]) {
                Fail(ACLNN_ERR_PARAM_INVALID, TensorName(parameter, relativeIndex), " is ",
                     DataTypeName(given.GetDataType()), ", but inference gives ", DataTypeName(inferred.dataTypes[i]));
            }
            ++i;
        });
}

void CheckSoc(const ops::OpDef::Spec& def, const fe::PlatFormInfos& platform) {
    const char* family = platform.IsA3() ? "ascend910_93" : "ascend910b";
    if (!def.aiCore.spec.configs.count(family)) {
        Fail(ACLNN_ERR_INNER_FIND_KERNEL_ERROR, "the OpDef has no AddConfig(\"", family, "\") for ", platform.Name());
    }
}

// Calls a function of the operator's, if it has one.
template <typename Context>
void CallHostFunction(ge::graphStatus (*function)(Context*), Context context, int status, const char* what) {
    TakeLoggedErrors();
    if (function && function(&context) != ge::GRAPH_SUCCESS) Fail(status, what, " failed", TakeLoggedErrors());
}

Tiling Tile(const OperatorFunctions& functions, const Node& node, fe::PlatFormInfos& platform) {
    constexpr int kStatus = ACLNN_ERR_INNER_TILING_ERROR;
    if (!functions.tiling) Fail(kStatus, "the OpDef has no tiling function");
    const std::unique_ptr<void, void (*)(void*)> info(functions.tilingParse ? functions.newCompileInfo() : nullptr,
                                                      functions.deleteCompileInfo);
    CallHostFunction(functions.tilingParse, gert::TilingParseContext(node, platform, info.get()), kStatus,
                     "TilingParse");

    // CANN reuses this buffer from call to call, so it starts as garbage.
    std::vector<uint8_t> buffer(Tiling::kMaxDataBytes, kGarbage);
    gert::TilingData data(buffer.data(), buffer.size());
    Tiling tiling;
    CallHostFunction(functions.tiling, gert::TilingContext(node, platform, tiling, data, info.get()), kStatus,
                     "tiling");
    if (data.GetDataSize() > buffer.size()) {
        Fail(kStatus, "tiling set a data size of ", data.GetDataSize(), "; the limit is ", buffer.size());
    }
    tiling.data.assign(buffer.begin(), buffer.begin() + data.GetDataSize());
    if (tiling.blockDim == 0 || tiling.blockDim > UINT16_MAX) {
        Fail(kStatus, "tiling set a block dim of ", tiling.blockDim, "; it must be 1 to 65535");
    }
    return tiling;
}

}  // namespace

std::string TensorName(const ops::OpParamDef& parameter, size_t relativeIndex) {
    const auto& spec = parameter.spec;
    return spec.option == ops::DYNAMIC ? Text(spec.name, "[", relativeIndex, "]") : spec.name;
}

NodeTensor DescribeTensor(const gert::Shape& shape, ge::DataType dataType, ge::Format format) {
    NodeTensor tensor;
    tensor.MutableOriginShape() = tensor.MutableStorageShape() = shape;
    tensor.SetDataType(dataType);
    tensor.SetStorageFormat(format);
    return tensor;
}

Inferred Infer(const Operator& op, const Node& node) {
    const ops::OpDef::Spec& def = *op.definition;
    CheckInputsAndAttributes(def, node);
    const size_t count = node.outputs.tensors.size();
    Inferred inferred{std::vector<gert::Shape>(count), std::vector<ge::DataType>(count, ge::DT_UNDEFINED)};
    constexpr int kStatus = ACLNN_ERR_INNER_INFERSHAPE_ERROR;
    CallHostFunction(op.functions.inferShape, gert::InferShapeContext(node, inferred.shapes), kStatus,
                     "shape inference");
    CallHostFunction(op.functions.inferDataType, gert::InferDataTypeContext(node, inferred.dataTypes), kStatus,
                     "dtype inference");
    return inferred;
}

std::optional<Tiling> CheckAndTile(const Operator& op, Node& node, fe::PlatFormInfos platform) {
    const ops::OpDef::Spec& def = *op.definition;
    if (platform.soc) CheckSoc(def, platform);
    CheckCounts(def.inputs, node.inputs);
    CheckCounts(def.outputs, node.outputs);
    const size_t combination = ChooseCombination(def, node);
    // CANN's pair runs no inference, so only the operators that are linked in are held to theirs.
    if (op.project->folder.empty()) CheckOutputs(op, node);
    const auto empty = [](const NodeTensor& tensor) { return tensor.GetStorageShape().GetShapeSize() == 0; };
    const std::vector<NodeTensor>& outputs = node.outputs.tensors;
    if (!def.outputs.empty() && std::all_of(outputs.begin(), outputs.end(), empty)) return std::nullopt;
    Tiling tiling = Tile(op.functions, node, platform);
    tiling.combination = combination;
    return tiling;
}

}  // namespace ascendstep
