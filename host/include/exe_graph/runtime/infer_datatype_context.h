// The argument of an OpDef's dtype inference.
#pragma once

#include "extended_kernel_context.h"

namespace gert {

class InferDataTypeContext : public ExtendedKernelContext {
public:
    InferDataTypeContext(const ascendstep::Node& node, std::vector<ge::DataType>& outputs)
        : ExtendedKernelContext(node), outputs_(outputs) {}

    ge::DataType GetInputDataType(const size_t index) const { return TypeOf(GetInputDesc(index)); }
    ge::DataType GetRequiredInputDataType(const size_t irIndex) const { return GetDynamicInputDataType(irIndex, 0); }
    ge::DataType GetOptionalInputDataType(const size_t irIndex) const { return GetDynamicInputDataType(irIndex, 0); }
    ge::DataType GetDynamicInputDataType(const size_t irIndex, const size_t relativeIndex) const {
        return TypeOf(GetDynamicInputDesc(irIndex, relativeIndex));
    }

    ge::DataType GetOutputDataType(const size_t index) const {
        return index < outputs_.size() ? outputs_[index] : ge::DT_UNDEFINED;
    }
    ge::graphStatus SetOutputDataType(const size_t index, const ge::DataType dataType) {
        if (index >= outputs_.size()) return ge::GRAPH_FAILED;
        outputs_[index] = dataType;
        return ge::GRAPH_SUCCESS;
    }

private:
    static ge::DataType TypeOf(const CompileTimeTensorDesc* desc) {
        return desc ? desc->GetDataType() : ge::DT_UNDEFINED;
    }

    std::vector<ge::DataType>& outputs_;
};

}  // namespace gert
