#include "aclnn/plan.h"

#include "acl/failure.h"
#include "acl/host_heap.h"
#include "aclnn/host_values.h"
#include "aclnn/opdev/op_errno.h"
#include "aclnn/project.h"

namespace ascendstep {
namespace {

// Turns the generated pair's arguments, in order, into a plan's operands and a node.
class Planner {
public:
    Planner(const Operator& op, std::initializer_list<OperatorArgument> arguments, int32_t device, Addresses& addresses)
        : first_(arguments.begin()), next_(first_), end_(arguments.end()), addresses_(addresses) {
        plan_.op = &op;
        plan_.device = device;
    }

    Plan Make() && {
        const ops::OpDef::Spec& def = *plan_.op->definition;
        node_.type = def.type.c_str();
        for (const ops::OpParamDef& input : def.inputs) {
            if (SkipOmitted()) {
                AddToSide(node_.inputs, {false, plan_.operands.size(), 0});
            } else if (input.spec.passing == ops::OpParamDef::Passing::kTensor) {
                AddToSide(node_.inputs, ReadTensors(input, true));
            } else {
                AddHostInput(input.spec);
            }
        }
        std::vector<gert::RuntimeAttrs::Value> attributes;
        for (const ops::OpAttrDef& attribute : def.attributes) attributes.push_back(ReadAttribute(attribute.spec));
        node_.attributes = gert::RuntimeAttrs(std::move(attributes));
        for (size_t i = 0; i < def.outputs.size(); ++i) {
            const std::optional<size_t> input = plan_.op->inputOfOutput[i];
            const KernelParameter output = input ? plan_.parameters[*input] : ReadTensors(def.outputs[i], false);
            for (size_t j = 0; j < output.count; ++j) plan_.operands[output.first + j].written = true;
            AddToSide(node_.outputs, output);
        }
        if (next_ != end_) Fail(ACLNN_ERR_INNER, "there are more arguments than the OpDef declares");
        plan_.tiling = CheckAndTile(*plan_.op, node_, backend::Platform(plan_.device));
        if (plan_.tiling) {
            plan_.kernel = FindKernel(*plan_.op, plan_.tiling->combination, plan_.tiling->key);
            LayOutWorkspace();
            CountArgumentBytes();
        }
        return std::move(plan_);
    }

private:
    template <typename T>
    T Next(const std::string& name) {
        const T* argument = next_ == end_ ? nullptr : std::get_if<T>(next_++);
        if (!argument) Fail(ACLNN_ERR_INNER, "the argument for ", name, " is missing, or not of its declared kind");
        return *argument;
    }

    bool SkipOmitted() {
        const bool omitted = next_ != end_ && std::holds_alternative<Omitted>(*next_);
        next_ += omitted;
        return omitted;
    }

    KernelParameter ReadTensors(const ops::OpParamDef& parameter, bool isInput) {
        const std::string& name = parameter.spec.name;
        const bool isList = parameter.spec.option == ops::DYNAMIC;
        const size_t first = plan_.operands.size();
        if (isList) {
            const auto& list = Required(Next<const aclTensorList*>(name), name.c_str(), ACLNN_ERR_PARAM_NULLPTR);
            for (size_t i = 0; i < list.Size(); ++i) AddOperand(parameter, i, list[i], isInput);
        } else if (const aclTensor* tensor = Next<const aclTensor*>(name)) {
            AddOperand(parameter, 0, tensor, isInput);
        }
        return {isList, first, plan_.operands.size() - first};
    }

    void AddOperand(const ops::OpParamDef& parameter, size_t relativeIndex, const aclTensor* tensor, bool isInput) {
        if (!tensor) Fail(ACLNN_ERR_PARAM_NULLPTR, TensorName(parameter, relativeIndex), " is null");
        try {
            Layout layout(*tensor);
            if (!layout.IsDense() && !(isInput && parameter.spec.autoContiguous)) {
                Fail(ACLNN_ERR_PARAM_INVALID, "it is strided, which only an AutoContiguous input may be");
            }
            plan_.operands.push_back(
                {&parameter, relativeIndex, tensor->GetViewShape(), std::move(layout), tensor->GetDataType()});
        } catch (const Failure& failure) {
            Fail(failure.status, TensorName(parameter, relativeIndex), ": ", failure.what());
        }
        tensors_.push_back(tensor);
        addresses_.push_back(tensor->GetData());
    }

    void AddToSide(NodeSide& side, const KernelParameter& parameter) {
        plan_.parameters.push_back(parameter);
        side.parameters.emplace_back(side.tensors.size(), parameter.count);
        for (size_t i = 0; i < parameter.count; ++i) {
            const aclTensor& tensor = *tensors_[parameter.first + i];
            side.tensors.push_back(
                DescribeTensor(tensor.GetViewShape(), tensor.GetDataType(), tensor.GetStorageFormat()));
        }
    }

    template <typename Array>
    std::optional<std::vector<aclScalar>> ReadArray(const std::string& name, ge::DataType itemType) {
        const Array* array = Next<const Array*>(name);
        if (!array) return std::nullopt;
        std::vector<aclScalar> values;
        for (size_t i = 0; i < array->Size(); ++i) {
            if constexpr (std::is_same_v<Array, aclScalarList>) {
                values.push_back(Required((*array)[i], name.c_str(), ACLNN_ERR_PARAM_NULLPTR));
            } else {
                values.emplace_back(&(*array)[i], itemType);
            }
        }
        return values;
    }

    std::optional<std::vector<aclScalar>> ReadHostValues(const ops::OpParamDef::Spec& input) {
        using Passing = ops::OpParamDef::Passing;
        if (input.passing == Passing::kScalar) {
            const aclScalar* scalar = Next<const aclScalar*>(input.name);
            return scalar ? std::optional(std::vector{*scalar}) : std::nullopt;
        }
        if (input.passing == Passing::kScalarList) return ReadArray<aclScalarList>(input.name, ge::DT_UNDEFINED);
        if (input.scalarType == ge::DT_FLOAT) return ReadArray<aclFloatArray>(input.name, ge::DT_FLOAT);
        if (input.scalarType == ge::DT_BOOL) return ReadArray<aclBoolArray>(input.name, ge::DT_BOOL);
        return ReadArray<aclIntArray>(input.name, ge::DT_INT64);
    }

    // The dtype that To() names, if any.
    ge::DataType HostType(const ops::OpParamDef::Spec& input) const {
        const std::deque<ops::OpParamDef>& inputs = plan_.op->definition->inputs;
        for (size_t i = 0; i < inputs.size() && first_ + i < end_; ++i) {
            if (inputs[i].spec.name != input.scalarTypeOf) continue;
            const auto* list = std::get_if<const aclTensorList*>(first_ + i);
            const auto* tensor =
                list && *list && (*list)->Size() ? (*list)->GetData() : std::get_if<const aclTensor*>(first_ + i);
            if (tensor && *tensor) return (*tensor)->GetDataType();
        }
        return input.scalarType;
    }

    void AddHostInput(const ops::OpParamDef::Spec& input) {
        const auto values = ReadHostValues(input);
        const bool given = values && (!values->empty() || input.option != ops::OPTIONAL);
        plan_.parameters.push_back({false, plan_.operands.size(), 0});
        node_.inputs.parameters.emplace_back(node_.inputs.tensors.size(), given);
        if (!given) return;
        // CANN makes a double scalar a float, whatever To() says.
        const bool isDouble = !values->empty() && values->front().GetDataType() == ge::DT_DOUBLE;
        NodeTensor tensor = HostTensor(*values, isDouble ? ge::DT_FLOAT : HostType(input));
        if (input.passing == ops::OpParamDef::Passing::kScalar) {
            tensor.MutableOriginShape() = tensor.MutableStorageShape() = {};
        }
        plan_.parameters.back().hostValues = tensor.hostValues;
        node_.inputs.tensors.push_back(std::move(tensor));
    }

    template <typename Array>
    gert::RuntimeAttrs::Value ReadList(const ops::OpAttrDef::Spec& attribute) {
        const Array* array = Next<const Array*>(attribute.name);
        if (!array && attribute.option == ops::OPTIONAL) return attribute.defaultValue;
        const auto* items = Required(array, attribute.name.c_str(), ACLNN_ERR_PARAM_NULLPTR).GetData();
        return gert::TypedContinuousVector(std::vector(items, items + array->Size()));
    }

    gert::RuntimeAttrs::Value ReadAttribute(const ops::OpAttrDef::Spec& attribute) {
        const gert::RuntimeAttrs::Value& declared = attribute.defaultValue;
        if (SkipOmitted()) return declared;
        if (std::holds_alternative<bool>(declared)) return Next<bool>(attribute.name);
        if (std::holds_alternative<int64_t>(declared)) return Next<int64_t>(attribute.name);
        if (std::holds_alternative<float>(declared)) return static_cast<float>(Next<double>(attribute.name));
        if (std::holds_alternative<gert::TypedContinuousVector<float>>(declared)) {
            return ReadList<aclFloatArray>(attribute);
        }
        if (std::holds_alternative<gert::TypedContinuousVector<bool>>(declared))
            return ReadList<aclBoolArray>(attribute);
        if (!std::holds_alternative<std::string>(declared)) return ReadList<aclIntArray>(attribute);
        const char* text = Next<const char*>(attribute.name);
        if (!text && attribute.option == ops::OPTIONAL) return declared;
        return std::string(&Required(text, attribute.name.c_str(), ACLNN_ERR_PARAM_NULLPTR));
    }

    void LayOutWorkspace() {
        plan_.workspaceBytes = plan_.tiling->workspaceBytes;
        for (PlannedTensor& operand : plan_.operands) {
            if (operand.layout.IsDense()) continue;
            operand.stagingOffset = AlignUp(plan_.workspaceBytes, kAlignment);
            plan_.workspaceBytes = operand.stagingOffset + operand.layout.DenseBytes();
        }
    }

    // CANN reserves 44 words and the tiling data, two words for each parameter, and for each list two words more and
    // every tensor's rank, dimensions and address.
    void CountArgumentBytes() {
        size_t words = 44 + 2 * plan_.parameters.size();
        for (const KernelParameter& parameter : plan_.parameters) {
            if (!parameter.isList) continue;
            words += 2;
            for (size_t i = 0; i < parameter.count; ++i) {
                words += 2 + std::max<size_t>(plan_.operands[parameter.first + i].shape.GetDimNum(), 1);
            }
        }
        plan_.argumentBytes = words * sizeof(uint64_t) + AlignUp(plan_.tiling->data.size(), sizeof(uint64_t));
    }

    const OperatorArgument* first_;
    const OperatorArgument* next_;
    const OperatorArgument* end_;
    Addresses& addresses_;
    std::vector<const aclTensor*> tensors_;
    Plan plan_;
    Node node_;
};

}  // namespace

Plan MakePlan(const Operator& op, std::initializer_list<OperatorArgument> arguments, int32_t device,
              Addresses& addresses) {
    return Planner(op, arguments, device, addresses).Make();
}

void CheckAddresses(const Plan& plan, const Addresses& addresses, bool allowNull) {
    for (size_t i = 0; i < addresses.size(); ++i) {
        const PlannedTensor& operand = plan.operands[i];
        try {
            if (addresses[i] || !allowNull) operand.layout.Check(plan.device, addresses[i]);
        } catch (const Failure& failure) {
            Fail(addresses[i] ? ACLNN_ERR_PARAM_INVALID : ACLNN_ERR_PARAM_NULLPTR,
                 TensorName(*operand.parameter, operand.relativeIndex), ": ", failure.what());
        }
    }
}

}  // namespace ascendstep
