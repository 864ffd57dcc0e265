// Declares an operator. The methods are CANN's; the `spec` members, which hold what they set, are the simulator's.
// They are defined out of line because every operator project compiles this header.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/operator.h"
#include "register/op_impl_registry.h"

#pragma GCC visibility push(default)

namespace ops {

enum Option { IGNORE = 0, OPTIONAL = 1, REQUIRED = 2, DYNAMIC = 3, VIRTUAL = 4 };
enum class DependScope : uint32_t { ALL, TILING };
enum class FollowType : uint32_t { ALL, DTYPE, FORMAT, SHAPE };
enum class FormatCheckOption : uint32_t { DEFAULT, STRICT };
enum class CommentSection : uint32_t { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };

// Position i in the dtypes and formats of all parameters is one combination that the operator supports.
class OpParamDef {
public:
    explicit OpParamDef(const char* name);

    OpParamDef& ParamType(Option option);
    OpParamDef& DataType(std::vector<ge::DataType> types);
    OpParamDef& Format(std::vector<ge::Format> formats);
    // Each item of these goes with every combination of the other parameters.
    OpParamDef& DataTypeList(std::vector<ge::DataType> types);
    OpParamDef& FormatList(std::vector<ge::Format> formats);
    OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL);
    OpParamDef& AutoContiguous();
    // The kernel gets a strided tensor as it is, which the simulator refuses.
    OpParamDef& IgnoreContiguous() { return *this; }
    // The caller passes these three kinds of input as values on the host.
    OpParamDef& ValueDepend(Option option, DependScope scope = DependScope::ALL);
    OpParamDef& Scalar();
    OpParamDef& ScalarList();
    OpParamDef& To(ge::DataType type);
    OpParamDef& To(const char* input);
    // An output starts filled with this.
    OpParamDef& InitValue(uint64_t value);
    OpParamDef& OutputShapeDependOnCompute();
    OpParamDef& Version(uint32_t version);
    // Only graph mode and documents read these.
    OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>&) { return *this; }
    OpParamDef& Comment(const char*) { return *this; }

    enum class Passing { kTensor, kArray, kScalar, kScalarList };

    struct Spec {
        std::string name;
        Option option = REQUIRED;
        std::vector<ge::DataType> dataTypes;
        std::vector<ge::Format> formats;
        bool crossesDataTypes = false;
        bool crossesFormats = false;
        std::string dataTypeFollows;
        std::string formatFollows;
        bool autoContiguous = false;
        Passing passing = Passing::kTensor;
        ge::DataType scalarType = ge::DT_UNDEFINED;
        std::string scalarTypeOf;
        std::optional<uint64_t> initialValue;
        bool shapeIsComputed = false;
        uint32_t version = 0;
    } spec;
};

class OpAttrDef {
public:
    explicit OpAttrDef(const char* name);

    OpAttrDef& AttrType(Option option);
    OpAttrDef& Bool(bool value = false);
    OpAttrDef& Int(int64_t value = 0);
    OpAttrDef& Float(float value = 0);
    OpAttrDef& String(const char* value = "");
    OpAttrDef& ListBool(const std::vector<bool>& value = {});
    OpAttrDef& ListInt(const std::vector<int64_t>& value = {});
    OpAttrDef& ListFloat(const std::vector<float>& value = {});
    OpAttrDef& Version(uint32_t version);
    OpAttrDef& Comment(const char*) { return *this; }

    struct Spec {
        std::string name;
        Option option = REQUIRED;
        gert::RuntimeAttrs::Value defaultValue;
        uint32_t version = 0;
    } spec;
};

// What differs on one kind of chip.
class OpAICoreConfig {
public:
    explicit OpAICoreConfig(const char* soc = "");
    OpAICoreConfig(const OpAICoreConfig&);
    OpAICoreConfig& operator=(const OpAICoreConfig&);
    ~OpAICoreConfig();

    OpParamDef& Input(const char* name);
    OpParamDef& Output(const char* name);
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);
    // Only graph mode reads these.
    OpAICoreConfig& DynamicCompileStaticFlag(bool) { return *this; }
    OpAICoreConfig& DynamicFormatFlag(bool) { return *this; }
    OpAICoreConfig& DynamicRankSupportFlag(bool) { return *this; }
    OpAICoreConfig& DynamicShapeSupportFlag(bool) { return *this; }
    OpAICoreConfig& NeedCheckSupportFlag(bool) { return *this; }
    OpAICoreConfig& PrecisionReduceFlag(bool) { return *this; }

    struct Spec {
        std::deque<OpParamDef> inputs;
        std::deque<OpParamDef> outputs;
        std::map<std::string, std::string> settings;
    } spec;
};

class OpAICoreDef {
public:
    using GraphCheck = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);

    OpAICoreDef& SetTiling(ge::graphStatus (*tiling)(gert::TilingContext*));
    OpAICoreDef& AddConfig(const char* soc);
    OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& config);
    OpAICoreDef& SetCheckSupport(GraphCheck) { return *this; }
    OpAICoreDef& SetOpSelectFormat(GraphCheck) { return *this; }

    struct Spec {
        ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
        std::map<std::string, OpAICoreConfig> configs;
    } spec;
};

class OpDef {
public:
    explicit OpDef(const char* type);
    OpDef(const OpDef&);
    ~OpDef();

    OpParamDef& Input(const char* name);
    OpParamDef& Output(const char* name);
    OpAttrDef& Attr(const char* name);
    OpAICoreDef& AICore() { return spec.aiCore; }
    OpDef& SetInferShape(ge::graphStatus (*infer)(gert::InferShapeContext*));
    OpDef& SetInferDataType(ge::graphStatus (*infer)(gert::InferDataTypeContext*));
    // Only graph mode and documents read these.
    OpDef& SetInferShapeRange(ge::graphStatus (*)(gert::InferShapeRangeContext*)) { return *this; }
    OpDef& EnableFallBack() { return *this; }
    OpDef& Comment(CommentSection, const char*) { return *this; }
    OpDef& FormatMatchMode(FormatCheckOption) { return *this; }

    struct Spec {
        std::string type;
        std::deque<OpParamDef> inputs;
        std::deque<OpParamDef> outputs;
        std::deque<OpAttrDef> attributes;
        OpAICoreDef aiCore;
        ge::graphStatus (*inferShape)(gert::InferShapeContext*) = nullptr;
        ge::graphStatus (*inferDataType)(gert::InferDataTypeContext*) = nullptr;
    } spec;
};

}  // namespace ops

#pragma GCC visibility pop
