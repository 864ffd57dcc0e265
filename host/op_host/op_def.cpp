#include "register/op_def.h"

namespace ops {
namespace {

template <typename Def>
Def& FindOrAdd(std::deque<Def>& defs, const char* name) {
    for (Def& def : defs) {
        if (def.spec.name == name) return def;
    }
    return defs.emplace_back(name);
}

template <typename Def, typename Field, typename Value>
Def& Set(Def* def, Field& field, Value value) {
    field = std::move(value);
    return *def;
}

}  // namespace

OpParamDef::OpParamDef(const char* name) { spec.name = name; }
OpParamDef& OpParamDef::ParamType(Option option) {
    return Set(this, spec.option, option == VIRTUAL ? OPTIONAL : option);
}
OpParamDef& OpParamDef::DataType(std::vector<ge::DataType> types) { return Set(this, spec.dataTypes, types); }
OpParamDef& OpParamDef::Format(std::vector<ge::Format> formats) { return Set(this, spec.formats, formats); }
OpParamDef& OpParamDef::AutoContiguous() { return Set(this, spec.autoContiguous, true); }
OpParamDef& OpParamDef::ValueDepend(Option, DependScope) { return Set(this, spec.passing, Passing::kArray); }
OpParamDef& OpParamDef::Scalar() { return Set(this, spec.passing, Passing::kScalar); }
OpParamDef& OpParamDef::ScalarList() { return Set(this, spec.passing, Passing::kScalarList); }
OpParamDef& OpParamDef::To(ge::DataType type) { return Set(this, spec.scalarType, type); }
OpParamDef& OpParamDef::To(const char* input) { return Set(this, spec.scalarTypeOf, input); }
OpParamDef& OpParamDef::InitValue(uint64_t value) { return Set(this, spec.initialValue, value); }
OpParamDef& OpParamDef::OutputShapeDependOnCompute() { return Set(this, spec.shapeIsComputed, true); }
OpParamDef& OpParamDef::Version(uint32_t version) { return Set(this, spec.version, version); }

OpParamDef& OpParamDef::DataTypeList(std::vector<ge::DataType> types) {
    spec.crossesDataTypes = true;
    return DataType(std::move(types));
}

OpParamDef& OpParamDef::FormatList(std::vector<ge::Format> formats) {
    spec.crossesFormats = true;
    return Format(std::move(formats));
}

OpParamDef& OpParamDef::Follow(const char* input, FollowType what) {
    if (what == FollowType::ALL || what == FollowType::DTYPE) spec.dataTypeFollows = input;
    if (what == FollowType::ALL || what == FollowType::FORMAT) spec.formatFollows = input;
    return *this;
}

OpAttrDef::OpAttrDef(const char* name) { spec.name = name; }
OpAttrDef& OpAttrDef::AttrType(Option option) { return Set(this, spec.option, option); }
OpAttrDef& OpAttrDef::Version(uint32_t version) { return Set(this, spec.version, version); }
OpAttrDef& OpAttrDef::Bool(bool value) { return Set(this, spec.defaultValue, value); }
OpAttrDef& OpAttrDef::Int(int64_t value) { return Set(this, spec.defaultValue, value); }
OpAttrDef& OpAttrDef::Float(float value) { return Set(this, spec.defaultValue, value); }
OpAttrDef& OpAttrDef::String(const char* value) { return Set(this, spec.defaultValue, std::string(value)); }

OpAttrDef& OpAttrDef::ListBool(const std::vector<bool>& value) {
    return Set(this, spec.defaultValue, gert::TypedContinuousVector(value));
}

OpAttrDef& OpAttrDef::ListInt(const std::vector<int64_t>& value) {
    return Set(this, spec.defaultValue, gert::TypedContinuousVector(value));
}

OpAttrDef& OpAttrDef::ListFloat(const std::vector<float>& value) {
    return Set(this, spec.defaultValue, gert::TypedContinuousVector(value));
}

OpAICoreConfig::OpAICoreConfig(const char*) {}
OpAICoreConfig::OpAICoreConfig(const OpAICoreConfig&) = default;
OpAICoreConfig& OpAICoreConfig::operator=(const OpAICoreConfig&) = default;
OpAICoreConfig::~OpAICoreConfig() = default;
OpParamDef& OpAICoreConfig::Input(const char* name) { return FindOrAdd(spec.inputs, name); }
OpParamDef& OpAICoreConfig::Output(const char* name) { return FindOrAdd(spec.outputs, name); }

OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value) {
    return Set(this, spec.settings[key], value);
}

OpAICoreDef& OpAICoreDef::SetTiling(ge::graphStatus (*tiling)(gert::TilingContext*)) {
    return Set(this, spec.tiling, tiling);
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc) { return AddConfig(soc, OpAICoreConfig()); }

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc, const OpAICoreConfig& config) {
    return Set(this, spec.configs[soc], config);
}

OpDef::OpDef(const char* type) { spec.type = type; }
OpDef::OpDef(const OpDef&) = default;
OpDef::~OpDef() = default;
OpParamDef& OpDef::Input(const char* name) { return FindOrAdd(spec.inputs, name); }
OpParamDef& OpDef::Output(const char* name) { return FindOrAdd(spec.outputs, name); }
OpAttrDef& OpDef::Attr(const char* name) { return FindOrAdd(spec.attributes, name); }

OpDef& OpDef::SetInferShape(ge::graphStatus (*infer)(gert::InferShapeContext*)) {
    return Set(this, spec.inferShape, infer);
}

OpDef& OpDef::SetInferDataType(ge::graphStatus (*infer)(gert::InferDataTypeContext*)) {
    return Set(this, spec.inferDataType, infer);
}

}  // namespace ops
