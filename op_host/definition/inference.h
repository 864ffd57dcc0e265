// What generated OpDefs infer their outputs with, one output after another. `input` is an index among the OpDef's
// inputs.
#pragma once

#include "register/op_def_registry.h"

namespace ascendstep {

class Inference {
public:
    explicit Inference(const gert::ExtendedKernelContext& context) : context_(context) {}

    // 1, or the length of a list.
    size_t Length(size_t input) {
        const auto* instances = context_.GetIrInputInstanceInfo(input);
        return Require(instances != nullptr) ? instances->GetInstanceNum() : 0;
    }

    ge::graphStatus Status() const { return failed_ ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS; }

protected:
    bool Require(bool condition) {
        failed_ |= !condition;
        return condition;
    }

    size_t nextOutput_ = 0;

private:
    const gert::ExtendedKernelContext& context_;
    bool failed_ = false;
};

class ShapeInference : public Inference {
public:
    explicit ShapeInference(gert::InferShapeContext& context) : Inference(context), context_(context) {}

    void Like(size_t input) {
        const size_t length = Length(input);
        for (size_t i = 0; i < length; ++i) Next(context_.GetDynamicInputShape(input, i));
    }

    void Vector(int64_t elements) {
        const gert::Shape shape{elements};
        Next(&shape);
    }

    void OnePer(size_t input) { Vector(static_cast<int64_t>(Length(input))); }

private:
    void Next(const gert::Shape* shape) {
        gert::Shape* output = context_.GetOutputShape(nextOutput_++);
        if (Require(shape != nullptr && output != nullptr)) *output = *shape;
    }

    gert::InferShapeContext& context_;
};

class DtypeInference : public Inference {
public:
    explicit DtypeInference(gert::InferDataTypeContext& context) : Inference(context), context_(context) {}

    ge::DataType Of(size_t input) const { return context_.GetDynamicInputDataType(input, 0); }

    void Next(ge::DataType dtype, size_t length = 1) {
        for (size_t i = 0; i < length; ++i)
            Require(context_.SetOutputDataType(nextOutput_++, dtype) == ge::GRAPH_SUCCESS);
    }

private:
    gert::InferDataTypeContext& context_;
};

}  // namespace ascendstep
