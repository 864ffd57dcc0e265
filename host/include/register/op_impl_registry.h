// IMPL_OP_OPTILING(Type) and its kin give an operator its functions outside its OpDef.
#pragma once

#include <initializer_list>
#include <memory>

#include "exe_graph/runtime/infer_datatype_context.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/infer_shape_range_context.h"
#include "exe_graph/runtime/tiling_context.h"
#include "exe_graph/runtime/tiling_parse_context.h"
#include "graph/ascend_string.h"

namespace ascendstep {

struct OperatorFunctions {
    ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
    ge::graphStatus (*inferShape)(gert::InferShapeContext*) = nullptr;
    ge::graphStatus (*inferDataType)(gert::InferDataTypeContext*) = nullptr;
    ge::graphStatus (*tilingParse)(gert::TilingParseContext*) = nullptr;
    void* (*newCompileInfo)() = nullptr;
    void (*deleteCompileInfo)(void*) = nullptr;
};

}  // namespace ascendstep

namespace gert {

enum TilingPlacement { TILING_ON_HOST = 0, TILING_ON_AICPU = 1 };

class __attribute__((visibility("default"))) OpImplRegisterV2 {
public:
    using Self = OpImplRegisterV2;
    using Indices = std::initializer_list<int32_t>;

    explicit OpImplRegisterV2(const ge::char_t* opType);

    Self& Tiling(ge::graphStatus (*tiling)(TilingContext*), size_t /*maxTilingDataSize*/ = 0) {
        functions_->tiling = tiling;
        return *this;
    }
    Self& InferShape(ge::graphStatus (*infer)(InferShapeContext*)) {
        functions_->inferShape = infer;
        return *this;
    }
    Self& InferDataType(ge::graphStatus (*infer)(InferDataTypeContext*)) {
        functions_->inferDataType = infer;
        return *this;
    }
    Self& InferOutDataTypeSameWithFirstInput();

    template <typename CompileInfo>
    Self& TilingParse(ge::graphStatus (*parse)(TilingParseContext*)) {
        functions_->tilingParse = parse;
        functions_->newCompileInfo = []() -> void* { return new CompileInfo(); };
        functions_->deleteCompileInfo = [](void* info) { delete static_cast<CompileInfo*>(info); };
        return *this;
    }

    // Only graph mode reads the rest.
    Self& InferShapeRange(ge::graphStatus (*)(InferShapeRangeContext*)) { return *this; }
    Self& GenSimplifiedKey(ge::graphStatus (*)(TilingContext*, ge::char_t*)) { return *this; }
    Self& InputsDataDependency(Indices) { return *this; }
    Self& TilingInputsDataDependency(Indices, std::initializer_list<TilingPlacement> = {}) { return *this; }
    Self& HostInputs(Indices) { return *this; }
    Self& OutputShapeDependOnCompute(Indices) { return *this; }
    template <typename... Default>
    Self& PrivateAttr(const ge::char_t*, const Default&...) {
        return *this;
    }

private:
    ascendstep::OperatorFunctions* functions_;
};

}  // namespace gert

#define ASCENDSTEP_PASTE(a, b) a##b
#define ASCENDSTEP_NUMBERED(name, number) ASCENDSTEP_PASTE(name, number)

#define IMPL_OP(opType)                                                                               \
    [[maybe_unused]] static const gert::OpImplRegisterV2 ASCENDSTEP_NUMBERED(g_opImpl, __COUNTER__) = \
        gert::OpImplRegisterV2(#opType)
#define IMPL_OP_OPTILING(opType) IMPL_OP(opType)
#define IMPL_OP_INFERSHAPE(opType) IMPL_OP(opType)
