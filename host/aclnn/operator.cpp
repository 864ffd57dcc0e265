#include "aclnn/operator.h"

#include <algorithm>
#include <map>

#include "acl/failure.h"
#include "aclnn/opdev/op_errno.h"

namespace ascendstep {
namespace {

using ParameterDefs = std::deque<ops::OpParamDef>;

constexpr size_t kMaxListLength = 256;

std::string ToText(ge::DataType dataType) {
    static const std::map<ge::DataType, const char*> kNames = {
        {ge::DT_FLOAT, "float32"},  {ge::DT_FLOAT16, "float16"},    {ge::DT_BF16, "bfloat16"},
        {ge::DT_DOUBLE, "float64"}, {ge::DT_INT8, "int8"},          {ge::DT_INT16, "int16"},
        {ge::DT_INT32, "int32"},    {ge::DT_INT64, "int64"},        {ge::DT_UINT8, "uint8"},
        {ge::DT_UINT16, "uint16"},  {ge::DT_UINT32, "uint32"},      {ge::DT_UINT64, "uint64"},
        {ge::DT_BOOL, "bool"},      {ge::DT_UNDEFINED, "undefined"}};
    const auto found = kNames.find(dataType);
    return found == kNames.end() ? Text("dtype ", dataType) : found->second;
}

std::string ToText(const gert::Shape& shape) {
    std::string text;
    for (size_t i = 0; i < shape.GetDimNum(); ++i) text += Text(i ? ", " : "", shape[i]);
    return "[" + text + "]";
}

// Calls visit(parameter, index within the parameter, index among the side's tensors).
template <typename Visit>
void ForEachTensor(const ParameterDefs& defs, const NodeSide& side, Visit visit) {
    for (size_t ir = 0; ir < defs.size(); ++ir) {
        const gert::AnchorInstanceInfo& run = side.parameters[ir];
        for (size_t i = 0; i < run.GetInstanceNum(); ++i) visit(defs[ir], i, run.GetInstanceStart() + i);
    }
}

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
        const auto sameType = [&](const auto& declared) {
            return node.attributes.GetAttrPointer<std::decay_t<decltype(declared)>>(i) != nullptr;
        };
        if (!std::visit(sameType, def.attributes[i].spec.defaultValue)) {
            Fail(ACLNN_ERR_INNER, "attribute ", def.attributes[i].spec.name, " is not of its declared type");
        }
    }
}

// Narrows the OpDef's combinations tensor by tensor, so as to name the first tensor that fits none.
void CheckCombination(const ops::OpDef::Spec& def, const Node& node) {
    std::vector<size_t> candidates((def.outputs.empty() ? def.inputs : def.outputs).at(0).spec.dataTypes.size());
    for (size_t i = 0; i < candidates.size(); ++i) candidates[i] = i;
    const auto narrow = [&](const ParameterDefs& defs, const NodeSide& side) {
        ForEachTensor(defs, side, [&](const ops::OpParamDef& parameter, size_t relativeIndex, size_t index) {
            const auto& spec = parameter.spec;
            const NodeTensor& tensor = side.tensors[index];
            const auto wrongType = [&](size_t i) { return spec.dataTypes.at(i) != tensor.GetDataType(); };
            if (std::all_of(candidates.begin(), candidates.end(), wrongType)) {
                std::string allowed;
                for (size_t i : candidates) allowed += (allowed.empty() ? "" : " or ") + ToText(spec.dataTypes[i]);
                Fail(ACLNN_ERR_PARAM_INVALID, TensorName(parameter, relativeIndex), " is ",
                     ToText(tensor.GetDataType()), ", but here it must be ", allowed);
            }
            const auto unfit = [&](size_t i) {
                return wrongType(i) ||
                       tensor.GetStorageFormat() != (spec.formats.empty() ? ge::FORMAT_ND : spec.formats.at(i));
            };
            candidates.erase(std::remove_if(candidates.begin(), candidates.end(), unfit), candidates.end());
            if (candidates.empty()) {
                Fail(ACLNN_ERR_PARAM_INVALID, TensorName(parameter, relativeIndex), " has format ",
                     tensor.GetStorageFormat(), ", which the operator does not support");
            }
        });
    };
    narrow(def.inputs, node.inputs);
    narrow(def.outputs, node.outputs);
}

void CheckOutputs(const Operator& op, const Node& node) {
    const ops::OpDef::Spec& def = *op.definition;
    const Inferred inferred = Infer(op, node);
    ForEachTensor(def.outputs, node.outputs, [&](const ops::OpParamDef& parameter, size_t relativeIndex, size_t i) {
        const NodeTensor& given = node.outputs.tensors[i];
        if (def.inferShape && given.GetOriginShape() != inferred.shapes[i]) {
            Fail(ACLNN_ERR_PARAM_INVALID, TensorName(parameter, relativeIndex), " has shape ",
                 ToText(given.GetOriginShape()), ", but inference gives ", ToText(inferred.shapes[i]));
        }
        if (def.inferDataType && given.GetDataType() != inferred.dataTypes[i]) {
            Fail(ACLNN_ERR_PARAM_INVALID, TensorName(parameter, relativeIndex), " is ", ToText(given.GetDataType()),
                 ", but inference gives ", ToText(inferred.dataTypes[i]));
        }
    });
}

void CheckSoc(const ops::OpDef::Spec& def, const Soc& soc) {
    const std::vector<std::string>& socs = def.aiCore.spec.socs;
    const char* family = std::string_view(soc.name).find("910_93") == std::string::npos ? "ascend910b" : "ascend910_93";
    if (std::find(socs.begin(), socs.end(), family) == socs.end()) {
        Fail(ACLNN_ERR_INNER_FIND_KERNEL_ERROR, "the OpDef has no AddConfig(\"", family, "\") for ", soc.name);
    }
}

Tiling Tile(const ops::OpDef::Spec& def, const Node& node, fe::PlatFormInfos& platform) {
    if (!def.aiCore.spec.tiling) Fail(ACLNN_ERR_INNER_TILING_ERROR, "the OpDef has no tiling function");
    Tiling tiling;
    gert::TilingContext context(node, platform, tiling);
    if (def.aiCore.spec.tiling(&context) != ge::GRAPH_SUCCESS) Fail(ACLNN_ERR_INNER_TILING_ERROR, "tiling failed");
    if (tiling.blockDim == 0 || tiling.blockDim > UINT16_MAX) {
        Fail(ACLNN_ERR_INNER_TILING_ERROR, "tiling set a block dim of ", tiling.blockDim, "; it must be 1 to 65535");
    }
    return tiling;
}

}  // namespace

std::string TensorName(const ops::OpParamDef& parameter, size_t relativeIndex) {
    const auto& spec = parameter.spec;
    return spec.option == ops::DYNAMIC ? Text(spec.name, "[", relativeIndex, "]") : spec.name;
}

NodeTensor DescribeTensor(const gert::Shape& shape, ge::DataType dataType, ge::Format format) {
    // These formats only name the axes of a plain tensor.
    const bool plain = format == ge::FORMAT_NCL || format == ge::FORMAT_NCHW || format == ge::FORMAT_NHWC ||
                       format == ge::FORMAT_NCDHW;
    NodeTensor tensor;
    tensor.MutableOriginShape() = tensor.MutableStorageShape() = shape;
    tensor.SetDataType(dataType);
    tensor.SetStorageFormat(plain ? ge::FORMAT_ND : format);
    return tensor;
}

Inferred Infer(const Operator& op, const Node& node) {
    const ops::OpDef::Spec& def = *op.definition;
    CheckInputsAndAttributes(def, node);
    const size_t count = node.outputs.tensors.size();
    Inferred inferred{std::vector<gert::Shape>(count), std::vector<ge::DataType>(count, ge::DT_UNDEFINED)};
    gert::InferShapeContext shapes(node, inferred.shapes);
    if (def.inferShape && def.inferShape(&shapes) != ge::GRAPH_SUCCESS) {
        Fail(ACLNN_ERR_INNER_INFERSHAPE_ERROR, "shape inference failed");
    }
    gert::InferDataTypeContext dataTypes(node, inferred.dataTypes);
    if (def.inferDataType && def.inferDataType(&dataTypes) != ge::GRAPH_SUCCESS) {
        Fail(ACLNN_ERR_INNER_INFERSHAPE_ERROR, "dtype inference failed");
    }
    return inferred;
}

std::optional<Tiling> CheckAndTile(const Operator& op, const Node& node, fe::PlatFormInfos platform) {
    const ops::OpDef::Spec& def = *op.definition;
    if (platform.soc) CheckSoc(def, *platform.soc);
    CheckCounts(def.inputs, node.inputs);
    CheckCounts(def.outputs, node.outputs);
    CheckCombination(def, node);
    CheckOutputs(op, node);
    const auto empty = [](const NodeTensor& tensor) { return tensor.GetStorageShape().GetShapeSize() == 0; };
    if (std::all_of(node.outputs.tensors.begin(), node.outputs.tensors.end(), empty)) return std::nullopt;
    return Tile(def, node, platform);
}

}  // namespace ascendstep
