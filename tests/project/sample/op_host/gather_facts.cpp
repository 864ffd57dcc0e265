// An operator that writes what its tiling was given, in the style of the vendor's repositories.
#include "../op_kernel/pick_keys.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "util/math_util.h"
#include "util/platform_util.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint8_t, letter);
TILING_DATA_FIELD_DEF_ARR(int16_t, 3, sides);
TILING_DATA_FIELD_DEF(int32_t, cores);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(Facts)
TILING_DATA_FIELD_DEF(uint8_t, flags);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
TILING_DATA_FIELD_DEF(int64_t, blocks);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(GatherFacts, Facts)

struct ChipInfo {
    int32_t cores;
};

static ge::graphStatus ParseChip(gert::TilingParseContext* context) {
    context->GetCompiledInfo<ChipInfo>()->cores = Ops::Base::GetAivCoreNum(context);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus TileFacts(gert::TilingContext* context) {
    const gert::Tensor* sides = context->GetInputTensor(1);
    OP_CHECK_IF(sides->GetShapeSize() != 3, OP_LOGE(context, "%ld sides are not 3", sides->GetShapeSize()),
                return ge::GRAPH_FAILED);
    const gert::RuntimeAttrs* attributes = context->GetAttrs();
    Facts facts;
    facts.set_flags(attributes->GetAttrPointer<gert::ContinuousVector>(1)->GetSize());
    facts.set_blocks(Ops::Base::CeilDiv<int64_t>(context->GetInputShape(0)->GetStorageShape().GetShapeSize(), 8));
    facts.inner.set_letter(*attributes->GetStr(0));
    facts.inner.set_cores(context->GetCompileInfo<ChipInfo>()->cores);
    for (int i = 0; i < 3; ++i) facts.inner.get_sides()[i] = sides->GetData<int64_t>()[i];
    facts.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(facts.GetDataSize());
    context->SetTilingKey(*attributes->GetAttrPointer<int32_t>(2));
    return context->SetBlockDim(1);
}

IMPL_OP_OPTILING(GatherFacts).Tiling(TileFacts).TilingParse<ChipInfo>(ParseChip);

static ge::graphStatus TilePick(gert::TilingContext* context) {
    ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(), *context->GetAttrs()->GetInt(0));
    return context->SetBlockDim(1);
}

}  // namespace optiling

namespace ops {

struct GatherFacts : OpDef {
    explicit GatherFacts(const char* name) : OpDef(name) {
        Input("x").DataTypeList({ge::DT_FLOAT, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        Input("all_sides").DataType({ge::DT_INT64}).Format({ge::FORMAT_ND}).ValueDepend(REQUIRED);
        Input("scale").Follow("x").Scalar().To("x");
        Input("unused").ParamType(OPTIONAL).Follow("x");
        Attr("mode").AttrType(OPTIONAL).String("mean");
        Attr("flags").ListBool();
        Attr("key").AttrType(OPTIONAL).Int(1).Version(2);
        Output("facts").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND}).InitValue(7);
        OpAICoreConfig config;
        config.DynamicShapeSupportFlag(true).ExtendCfgInfo("opFile.value", "facts");
        AICore().AddConfig("ascend910b", config);
    }
};
OP_ADD(GatherFacts);

struct Pick : OpDef {
    explicit Pick(const char* name) : OpDef(name) {
        Input("state").DataType({ge::DT_INT32, ge::DT_INT64});
        Attr("step").Int();
        Output("state").DataType({ge::DT_INT32, ge::DT_INT64});
        AICore().SetTiling(optiling::TilePick).AddConfig("ascend910b");
    }
};
OP_ADD(Pick);

}  // namespace ops
