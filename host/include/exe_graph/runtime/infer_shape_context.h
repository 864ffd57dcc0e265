// The argument of an OpDef's shape inference.
#pragma once

#include "extended_kernel_context.h"

namespace gert {

class InferShapeContext : public ExtendedKernelContext {
public:
    InferShapeContext(const ascendstep::Node& node, std::vector<Shape>& outputs)
        : ExtendedKernelContext(node), outputs_(outputs) {}

    const Shape* GetInputShape(const size_t index) const { return ShapeOf(node_.inputs.At(index)); }
    const Shape* GetRequiredInputShape(const size_t irIndex) const { return GetDynamicInputShape(irIndex, 0); }
    const Shape* GetOptionalInputShape(const size_t irIndex) const { return GetDynamicInputShape(irIndex, 0); }
    const Shape* GetDynamicInputShape(const size_t irIndex, const size_t relativeIndex) const {
        return ShapeOf(node_.inputs.At(irIndex, relativeIndex));
    }
    Shape* GetOutputShape(const size_t index) { return index < outputs_.size() ? &outputs_[index] : nullptr; }

private:
    static const Shape* ShapeOf(const ascendstep::NodeTensor* tensor) {
        return tensor ? &tensor->GetOriginShape() : nullptr;
    }

    std::vector<Shape>& outputs_;
};

}  // namespace gert
