#include "aclnn/combinations.h"

#include <algorithm>
#include <numeric>

#include "acl/failure.h"
#include "aclnn/opdev/op_errno.h"
#include "aclnn/operator.h"
#include "op_common/log/log.h"

namespace ascendstep {
namespace {

using ParameterSpec = ops::OpParamDef::Spec;

constexpr size_t kMaxCombinations = 1 << 16;

void Override(std::deque<ops::OpParamDef>& parameters, const std::deque<ops::OpParamDef>& overrides) {
    for (const ops::OpParamDef& given : overrides) {
        const auto sameName = [&](const ops::OpParamDef& parameter) { return parameter.spec.name == given.spec.name; };
        const auto found = std::find_if(parameters.begin(), parameters.end(), sameName);
        if (found == parameters.end()) {
            parameters.push_back(given);
            continue;
        }
        ParameterSpec& spec = found->spec;
        spec.autoContiguous |= given.spec.autoContiguous;
        if (!given.spec.dataTypes.empty()) {
            spec.dataTypes = given.spec.dataTypes;
            spec.crossesDataTypes = given.spec.crossesDataTypes;
        }
        if (!given.spec.formats.empty()) {
            spec.formats = given.spec.formats;
            spec.crossesFormats = given.spec.crossesFormats;
        }
    }
}

// Gives `column` a value for each of `total` combinations. It changes after every `period` of them.
template <typename T>
void Repeat(std::vector<T>& column, size_t period, size_t total) {
    const std::vector<T> items = std::move(column);
    column.clear();
    for (size_t i = 0; i < total; ++i) column.push_back(items[i / period % items.size()]);
}

const ParameterSpec& Followed(const ops::OpDef::Spec& def, const std::string& name) {
    for (const ops::OpParamDef& input : def.inputs) {
        if (input.spec.name == name) return input.spec;
    }
    Fail(ACLNN_ERR_INNER, "Follow names ", name, ", which is no input");
}

// An array of CANN's holds floats, bools or integers. A value-dependent input of any other dtype stays a tensor.
void ChooseArrayType(ParameterSpec& spec) {
    const auto all = [&](std::initializer_list<ge::DataType> allowed) {
        return std::all_of(spec.dataTypes.begin(), spec.dataTypes.end(),
                           [&](ge::DataType type) { return std::count(allowed.begin(), allowed.end(), type); });
    };
    using namespace ge;
    if (all({DT_FLOAT}) || all({DT_BOOL}) ||
        all({DT_INT64, DT_UINT64, DT_INT32, DT_UINT32, DT_INT16, DT_UINT16, DT_INT8, DT_UINT8})) {
        const bool hasInt64 = std::count(spec.dataTypes.begin(), spec.dataTypes.end(), DT_INT64);
        spec.scalarType = hasInt64 ? DT_INT64 : spec.dataTypes[0];
    } else {
        spec.passing = ops::OpParamDef::Passing::kTensor;
    }
}

// These formats only name the axes of a plain tensor.
bool IsPlain(ge::Format format) {
    using namespace ge;
    return format == FORMAT_ND || format == FORMAT_NCL || format == FORMAT_NCHW || format == FORMAT_NHWC ||
           format == FORMAT_NCDHW || format == FORMAT_NDHWC;
}

// Keeps the candidates that pass the test, unless none does.
template <typename Test>
bool Narrow(std::vector<size_t>& candidates, Test test) {
    if (std::none_of(candidates.begin(), candidates.end(), test)) return false;
    candidates.erase(std::remove_if(candidates.begin(), candidates.end(), [&](size_t i) { return !test(i); }),
                     candidates.end());
    return true;
}

}  // namespace

const ops::OpAICoreConfig::Spec* AtlasConfig(const ops::OpDef::Spec& def) {
    const auto& configs = def.aiCore.spec.configs;
    for (const char* family : {"ascend910b", "ascend910_93"}) {
        if (const auto found = configs.find(family); found != configs.end()) return &found->second.spec;
    }
    return nullptr;
}

std::string DataTypeName(ge::DataType dataType) {
    if (dataType == ge::DT_FLOAT) return "float32";
    if (dataType == ge::DT_DOUBLE) return "float64";
    if (dataType == ge::DT_BF16) return "bfloat16";
    std::string name = Ops::Base::ToString(dataType);
    for (char& letter : name) letter = std::tolower(letter);
    return name.substr(name.find('_') + 1);
}

void ExpandCombinations(ops::OpDef::Spec& def) {
    if (const ops::OpAICoreConfig::Spec* config = AtlasConfig(def)) {
        Override(def.inputs, config->inputs);
        Override(def.outputs, config->outputs);
    }
    std::vector<ParameterSpec*> specs;
    for (auto* side : {&def.inputs, &def.outputs}) {
        for (ops::OpParamDef& parameter : *side) specs.push_back(&parameter.spec);
    }
    if (specs.empty()) Fail(ACLNN_ERR_INNER, "it has no input and no output");

    size_t rows = 0, crossed = 1;
    const auto count = [&](const ParameterSpec& spec, const char* what, size_t size, bool crosses) {
        if (size == 0) Fail(ACLNN_ERR_INNER, spec.name, " has no ", what);
        if (crosses && (crossed *= size) > kMaxCombinations) Fail(ACLNN_ERR_INNER, "it has too many combinations");
        if (!crosses && rows && size != rows) {
            Fail(ACLNN_ERR_INNER, spec.name, " has ", size, " ", what, ", but the lists before it have ", rows);
        }
        if (!crosses) rows = size;
    };
    for (ParameterSpec* spec : specs) {
        // What follows an input is filled in last.
        if (!spec->dataTypeFollows.empty()) spec->dataTypes = {ge::DT_UNDEFINED}, spec->crossesDataTypes = true;
        if (!spec->formatFollows.empty() || spec->formats.empty())
            spec->formats = {ge::FORMAT_ND}, spec->crossesFormats = true;
        count(*spec, "dtypes", spec->dataTypes.size(), spec->crossesDataTypes);
        count(*spec, "formats", spec->formats.size(), spec->crossesFormats);
    }

    size_t period = std::max<size_t>(rows, 1);
    const size_t total = period * crossed;
    const auto expand = [&](auto& column, bool crosses) {
        const size_t size = column.size();
        Repeat(column, crosses ? period : 1, total);
        if (crosses) period *= size;
    };
    for (ParameterSpec* spec : specs) {
        expand(spec->dataTypes, spec->crossesDataTypes);
        expand(spec->formats, spec->crossesFormats);
    }
    for (ParameterSpec* spec : specs) {
        if (!spec->dataTypeFollows.empty()) spec->dataTypes = Followed(def, spec->dataTypeFollows).dataTypes;
        if (!spec->formatFollows.empty()) spec->formats = Followed(def, spec->formatFollows).formats;
        if (spec->passing == ops::OpParamDef::Passing::kArray) ChooseArrayType(*spec);
    }
}

size_t ChooseCombination(const ops::OpDef::Spec& def, Node& node) {
    std::vector<size_t> candidates((def.outputs.empty() ? def.inputs : def.outputs)[0].spec.dataTypes.size());
    std::iota(candidates.begin(), candidates.end(), 0);
    const auto forEachTensor = [&](auto visit) {
        ForEachTensor(def.inputs, node.inputs, visit);
        ForEachTensor(def.outputs, node.outputs, visit);
    };
    forEachTensor([&](const ops::OpParamDef& parameter, size_t relativeIndex, const NodeTensor& tensor) {
        const ParameterSpec& spec = parameter.spec;
        if (!Narrow(candidates, [&](size_t i) { return spec.dataTypes[i] == tensor.GetDataType(); })) {
            std::vector<ge::DataType> listed;
            std::string allowed;
            for (size_t i : candidates) {
                if (std::count(listed.begin(), listed.end(), spec.dataTypes[i])) continue;
                listed.push_back(spec.dataTypes[i]);
                allowed += (allowed.empty() ? "" : " or ") + DataTypeName(spec.dataTypes[i]);
            }
            Fail(ACLNN_ERR_PARAM_INVALID, TensorName(parameter, relativeIndex), " is ",
                 DataTypeName(tensor.GetDataType()), ", but here it must be ", allowed);
        }
        const ge::Format format = tensor.GetStorageFormat();
        const auto fits = [&](size_t i) {
            return spec.formats[i] == format || (IsPlain(spec.formats[i]) && IsPlain(format));
        };
        if (!Narrow(candidates, fits)) {
            Fail(ACLNN_ERR_PARAM_INVALID, TensorName(parameter, relativeIndex), " has format ", format,
                 ", which the operator does not support");
        }
    });
    if (candidates.size() > 1) {
        forEachTensor([&](const ops::OpParamDef& parameter, size_t, const NodeTensor& tensor) {
            Narrow(candidates, [&](size_t i) { return parameter.spec.formats[i] == tensor.GetStorageFormat(); });
        });
    }
    forEachTensor([&](const ops::OpParamDef& parameter, size_t, NodeTensor& tensor) {
        tensor.SetStorageFormat(parameter.spec.formats[candidates[0]]);
    });
    return candidates[0];
}

}  // namespace ascendstep
