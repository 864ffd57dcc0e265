// Writes a project's OpDefs and tiling data as JSON, for python/ascendstep/project/definition.py.
#include <cmath>
#include <iomanip>

#include "acl/failure.h"
#include "aclnn/combinations.h"
#include "aclnn/project.h"
#include "ascendstep/extensions.h"

namespace ascendstep {
namespace {

using Members = std::initializer_list<std::pair<const char*, std::string>>;

std::string Json(const std::string& text) { return Text(std::quoted(text)); }
std::string Json(bool value) { return value ? "true" : "false"; }
std::string Json(int64_t value) { return std::to_string(value); }

std::string Json(float value) {
    if (std::isfinite(value)) return Text(std::setprecision(9), std::showpoint, std::scientific, value);
    return std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
}

template <typename Items, typename Write>
std::string JsonList(const Items& items, Write write) {
    std::string text;
    for (const auto& item : items) text += (text.empty() ? "" : ",") + write(item);
    return "[" + text + "]";
}

template <typename T>
std::string Json(const gert::TypedContinuousVector<T>& list) {
    return JsonList(std::vector<T>(list.GetData(), list.GetData() + list.GetSize()), [](T item) { return Json(item); });
}

std::string JsonObject(Members members) {
    std::string text;
    for (const auto& [name, value] : members) text += Text(text.empty() ? "" : ",", std::quoted(name), ":", value);
    return "{" + text + "}";
}

const char* KindOf(const ops::OpParamDef::Spec& spec) {
    using Passing = ops::OpParamDef::Passing;
    if (spec.passing == Passing::kTensor) return spec.option == ops::DYNAMIC ? "tensors" : "tensor";
    if (spec.passing != Passing::kArray) return spec.passing == Passing::kScalar ? "scalar" : "scalars";
    return spec.scalarType == ge::DT_FLOAT ? "floats" : spec.scalarType == ge::DT_BOOL ? "bools" : "ints";
}

std::string DescribeParameter(const ops::OpParamDef& parameter) {
    const ops::OpParamDef::Spec& spec = parameter.spec;
    return JsonObject({
        {"name", Json(spec.name)},
        {"kind", Json(std::string(KindOf(spec)))},
        {"optional", Json(spec.option == ops::OPTIONAL)},
        {"version", Text(spec.version)},
        {"dtypes", JsonList(spec.dataTypes, [](ge::DataType type) { return Json(DataTypeName(type)); })},
        {"formats", JsonList(spec.formats, [](ge::Format format) { return Text(format); })},
        {"shape_is_computed", Json(spec.shapeIsComputed)},
    });
}

std::string DescribeAttribute(const ops::OpAttrDef& attribute) {
    // In the order of RuntimeAttrs::Value.
    const std::string kinds[] = {"bool", "int", "double", "ints", "floats", "bools", "string"};
    const ops::OpAttrDef::Spec& spec = attribute.spec;
    return JsonObject({
        {"name", Json(spec.name)},
        {"kind", Json(kinds[spec.defaultValue.index()])},
        {"optional", Json(spec.option == ops::OPTIONAL)},
        {"version", Text(spec.version)},
        {"default", std::visit([](const auto& value) { return Json(value); }, spec.defaultValue)},
    });
}

std::string DescribeOperator(const Operator* op) {
    const ops::OpDef::Spec& def = *op->definition;
    const ops::OpAICoreConfig::Spec* config = AtlasConfig(def);
    const auto setting = [&](const char* key) {
        return Json(config && config->settings.count(key) ? config->settings.at(key) : std::string());
    };
    return JsonObject({
        {"type", Json(def.type)},
        {"inputs", JsonList(def.inputs, DescribeParameter)},
        {"outputs", JsonList(def.outputs, DescribeParameter)},
        {"attributes", JsonList(def.attributes, DescribeAttribute)},
        {"chips", JsonList(def.aiCore.spec.configs, [](const auto& entry) { return Json(entry.first); })},
        {"kernel_file", setting("opFile.value")},
        {"kernel_function", setting("opInterface.value")},
        {"has_tiling", Json(op->functions.tiling != nullptr)},
        {"problem", Json(op->problem)},
    });
}

std::string DescribeStruct(const optiling::TilingDef& layout) {
    const auto describeField = [&](const optiling::TilingDef::Field& field) {
        return JsonObject({
            {"type", Json(std::string(field.type))},
            {"name", Json(std::string(field.name))},
            {"offset", Text(field.offset)},
            {"count", Text(field.count)},
            {"is_struct", Json(field.member != 0)},
            {"struct", field.isTilingDef ? DescribeStruct(layout.Nested(field)) : "null"},
        });
    };
    return JsonObject({
        {"name", Json(std::string(layout.GetTilingClassName()))},
        {"size", Text(layout.GetDataSize())},
        {"fields", JsonList(layout.Fields(), describeField)},
    });
}

std::string DescribeProject(const Project& project) {
    std::vector<const Operator*> defined;
    for (const auto& [type, op] : project.operators) {
        if (op.definition) defined.push_back(&op);
    }
    const auto describeEntry = [](const auto& entry) {
        return Text("[", Json(entry.first), ",", DescribeStruct(*entry.second), "]");
    };
    return JsonObject({
        {"operators", JsonList(defined, DescribeOperator)},
        {"tiling_data", JsonList(project.tilingData, describeEntry)},
    });
}

}  // namespace
}  // namespace ascendstep

aclError ascendstepOpenProject(const char* folder, const char** description) {
    using namespace ascendstep;
    return Guard(__func__, [&] {
        thread_local std::string text;
        const Project& project = LoadProject(&Required(folder, "folder"));
        ForgetKernels(project);
        text = DescribeProject(project);
        Required(description, "description") = text.c_str();
    });
}
