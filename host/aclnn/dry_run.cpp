#include "ascendstep/dry_run.h"

#include "acl/socs.h"
#include "aclnn/operator.h"

namespace ascendstep {
namespace {

NodeSide ToSide(const Parameters& parameters) {
    NodeSide side;
    for (const std::vector<TensorType>& tensors : parameters) {
        side.parameters.emplace_back(side.tensors.size(), tensors.size());
        for (const TensorType& tensor : tensors) {
            gert::Shape shape;
            for (int64_t dim : tensor.shape) shape.AppendDim(dim);
            side.tensors.push_back(DescribeTensor(shape, tensor.dataType));
        }
    }
    return side;
}

Node ToNode(const DryCall& call, const Parameters& outputs) {
    return {call.opType, ToSide(call.inputs), ToSide(outputs), gert::RuntimeAttrs(call.attributes)};
}

size_t OutputCount(const Operator& op, const DryCall& call, size_t output) {
    const ops::OpDef::Spec& def = *op.definition;
    if (!call.outputs.empty()) return call.outputs.at(output).size();
    if (op.inputOfOutput[output]) return call.inputs.at(*op.inputOfOutput[output]).size();
    if (def.outputs[output].spec.option != ops::DYNAMIC) return 1;
    for (size_t i = 0; i < def.inputs.size(); ++i) {
        if (def.inputs[i].spec.option == ops::DYNAMIC) return call.inputs.at(i).size();
    }
    throw std::invalid_argument("no input list gives the length of " + def.outputs[output].spec.name);
}

}  // namespace

Parameters InferOutputs(const DryCall& call) {
    const Operator& op = FindOperator(call.opType);
    Parameters outputs;
    for (size_t i = 0; i < op.definition->outputs.size(); ++i) outputs.emplace_back(OutputCount(op, call, i));
    const Inferred inferred = Infer(op, ToNode(call, outputs));
    size_t index = 0;
    for (std::vector<TensorType>& tensors : outputs) {
        for (TensorType& tensor : tensors) {
            const gert::Shape& shape = inferred.shapes[index];
            tensor = {{&shape[0], &shape[0] + shape.GetDimNum()}, inferred.dataTypes[index++]};
        }
    }
    return outputs;
}

Tiling RunTiling(const DryCall& call, const char* socName) {
    Node node = ToNode(call, call.outputs.empty() ? InferOutputs(call) : call.outputs);
    return CheckAndTile(FindOperator(call.opType), node, fe::PlatFormInfos::Of(SocNamed(socName))).value_or(Tiling{});
}

}  // namespace ascendstep
