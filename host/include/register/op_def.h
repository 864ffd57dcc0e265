// Declares an operator. The methods are CANN's; the `spec` members, which hold what they set, are the simulator's.
#pragma once

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "exe_graph/runtime/infer_datatype_context.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/tiling_context.h"

namespace ops {

enum Option { IGNORE = 0, OPTIONAL = 1, REQUIRED = 2, DYNAMIC = 3, VIRTUAL = 4 };

// Position i in the dtypes and formats of all parameters is one combination that the operator supports.
class OpParamDef {
public:
    explicit OpParamDef(const char* name) { spec.name = name; }

    OpParamDef& ParamType(Option option) { return Set(spec.option, option); }
    OpParamDef& DataType(std::vector<ge::DataType> types) { return Set(spec.dataTypes, std::move(types)); }
    OpParamDef& Format(std::vector<ge::Format> formats) { return Set(spec.formats, std::move(formats)); }
    // Only graph mode reads these formats.
    OpParamDef& UnknownShapeFormat(std::vector<ge::Format>) { return *this; }
    OpParamDef& AutoContiguous() { return Set(spec.autoContiguous, true); }

    struct Spec {
        std::string name;
        Option option = REQUIRED;
        std::vector<ge::DataType> dataTypes;
        std::vector<ge::Format> formats;
        bool autoContiguous = false;
    } spec;

private:
    template <typename T>
    OpParamDef& Set(T& field, T value) {
        field = std::move(value);
        return *this;
    }
};

// An aclnn call passes every scalar attribute, so only the default of a list, which may be null, is ever used.
class OpAttrDef {
public:
    explicit OpAttrDef(const char* name) { spec.name = name; }

    OpAttrDef& AttrType(Option option) {
        spec.option = option;
        return *this;
    }
    OpAttrDef& Bool(bool value = false) { return SetDefault(value); }
    OpAttrDef& Int(int64_t value = 0) { return SetDefault(value); }
    OpAttrDef& Float(float value = 0) { return SetDefault(value); }
    OpAttrDef& ListInt(std::vector<int64_t> value = {}) { return SetDefault(gert::TypedContinuousVector(value)); }
    OpAttrDef& ListFloat(std::vector<float> value = {}) { return SetDefault(gert::TypedContinuousVector(value)); }

    struct Spec {
        std::string name;
        Option option = REQUIRED;
        gert::RuntimeAttrs::Value defaultValue;
    } spec;

private:
    OpAttrDef& SetDefault(gert::RuntimeAttrs::Value value) {
        spec.defaultValue = std::move(value);
        return *this;
    }
};

class OpAICoreDef {
public:
    OpAICoreDef& SetTiling(ge::graphStatus (*tiling)(gert::TilingContext*)) {
        spec.tiling = tiling;
        return *this;
    }
    OpAICoreDef& AddConfig(const char* soc) {
        spec.socs.emplace_back(soc);
        return *this;
    }

    struct Spec {
        ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
        std::vector<std::string> socs;
    } spec;
};

class OpDef {
public:
    explicit OpDef(const char* type) { spec.type = type; }

    OpParamDef& Input(const char* name) { return FindOrAdd(spec.inputs, name); }
    OpParamDef& Output(const char* name) { return FindOrAdd(spec.outputs, name); }
    OpAttrDef& Attr(const char* name) { return FindOrAdd(spec.attributes, name); }
    OpAICoreDef& AICore() { return spec.aiCore; }

    OpDef& SetInferShape(ge::graphStatus (*infer)(gert::InferShapeContext*)) {
        spec.inferShape = infer;
        return *this;
    }
    OpDef& SetInferDataType(ge::graphStatus (*infer)(gert::InferDataTypeContext*)) {
        spec.inferDataType = infer;
        return *this;
    }

    struct Spec {
        std::string type;
        std::deque<OpParamDef> inputs;
        std::deque<OpParamDef> outputs;
        std::deque<OpAttrDef> attributes;
        OpAICoreDef aiCore;
        ge::graphStatus (*inferShape)(gert::InferShapeContext*) = nullptr;
        ge::graphStatus (*inferDataType)(gert::InferDataTypeContext*) = nullptr;
    } spec;

private:
    template <typename Def>
    static Def& FindOrAdd(std::deque<Def>& defs, const char* name) {
        for (Def& def : defs) {
            if (def.spec.name == name) return def;
        }
        return defs.emplace_back(name);
    }
};

}  // namespace ops
