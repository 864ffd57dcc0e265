// Small operators for the runtime's tests. Their kernels are plain C++, so that both backends can run them.
#include "fixtures.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

std::function<void(float* x)> probeKernel;

namespace {

template <auto kKernel>
bool RegisterAs(const char* opType) {
    return ascendstep::RegisterKernel(opType,
                                      [](uint8_t* const* arguments) { ascendstep::CallKernel(kKernel, arguments); });
}

void Declare(ops::OpParamDef& parameter, ops::Option option) {
    parameter.ParamType(option).DataType({ge::DT_FLOAT, ge::DT_INT32}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
}

struct Scale : ops::OpDef {
    explicit Scale(const char* name) : OpDef(name) {
        Declare(Input("x").AutoContiguous(), ops::REQUIRED);
        Declare(Input("bias").AutoContiguous(), ops::OPTIONAL);
        Attr("factor").Float();
        Declare(Output("x"), ops::REQUIRED);
        Declare(Output("old"), ops::REQUIRED);
        SetInferShape([](gert::InferShapeContext* context) {
            *context->GetOutputShape(0) = *context->GetOutputShape(1) = *context->GetInputShape(0);
            return ge::GRAPH_SUCCESS;
        });
        SetInferDataType([](gert::InferDataTypeContext* context) {
            context->SetOutputDataType(0, context->GetInputDataType(0));
            return context->SetOutputDataType(1, context->GetInputDataType(0));
        });
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }

    static ge::graphStatus Tile(gert::TilingContext* context) {
        const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
        *context->GetTilingData<ScaleTiling>() = {context->GetInputShape(0)->GetStorageShape().GetShapeSize(),
                                                  *context->GetAttrs()->GetFloat(0), platform.GetCoreNumAiv()};
        context->GetWorkspaceSizes(1)[0] = 100;
        context->SetTilingKey(context->GetOptionalInputShape(1) != nullptr);
        return context->SetBlockDim(1);
    }

    static void Kernel(uint8_t* x, uint8_t* bias, uint8_t* xOut, uint8_t* old, uint8_t*, uint8_t* tilingData) {
        const auto& tiling = *reinterpret_cast<ScaleTiling*>(tilingData);
        for (int64_t i = 0; i < tiling.count; ++i) {
            const float value = reinterpret_cast<float*>(old)[i] = reinterpret_cast<float*>(x)[i];
            reinterpret_cast<float*>(xOut)[i] = value * tiling.factor + (bias ? reinterpret_cast<float*>(bias)[i] : 0);
        }
    }
};

// AddToEach: xs[i] += amounts[i], in place. It finds the tensors' sizes in the list's descriptor.
struct AddToEach : ops::OpDef {
    struct Amounts {
        size_t count;
        float values[256];
    };

    explicit AddToEach(const char* name) : OpDef(name) {
        Declare(Input("xs").AutoContiguous(), ops::DYNAMIC);
        Attr("amounts").ListFloat();
        Declare(Output("xs"), ops::DYNAMIC);
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }

    static ge::graphStatus Tile(gert::TilingContext* context) {
        const auto& given = *context->GetAttrs()->GetListFloat(0);
        Amounts& amounts = *context->GetTilingData<Amounts>();
        amounts.count = context->GetIrInputInstanceInfo(0)->GetInstanceNum();
        if (given.GetSize() != amounts.count) return ge::GRAPH_FAILED;
        std::copy_n(given.GetData(), amounts.count, amounts.values);
        return context->SetBlockDim(1);
    }

    static void Kernel(uint8_t*, uint8_t* list, uint8_t*, uint8_t* tilingData) {
        const auto& amounts = *reinterpret_cast<Amounts*>(tilingData);
        const uint64_t* word = reinterpret_cast<uint64_t*>(list);
        const uint64_t* addresses = reinterpret_cast<uint64_t*>(list + *word++);
        for (size_t i = 0; i < amounts.count; ++i) {
            uint64_t size = 1;
            for (auto rank = static_cast<uint32_t>(*word++); rank > 0; --rank) size *= *word++;
            for (uint64_t j = 0; j < size; ++j) reinterpret_cast<float*>(addresses[i])[j] += amounts.values[i];
        }
    }
};

struct Probe : ops::OpDef {
    explicit Probe(const char* name) : OpDef(name) {
        Declare(Input("x"), ops::REQUIRED);
        Attr("blocks").Int();
        Declare(Output("x"), ops::REQUIRED);
        AICore().AddConfig("ascend910b").SetTiling([](gert::TilingContext* context) {
            context->SetTilingKey(7);
            return context->SetBlockDim(*context->GetAttrs()->GetInt(0));
        });
    }

    static void Kernel(uint8_t* x, uint8_t*, uint8_t*, uint8_t*) { probeKernel(reinterpret_cast<float*>(x)); }
};

OP_ADD(Scale);
OP_ADD(AddToEach);
OP_ADD(Probe);

[[maybe_unused]] const bool kKernelsAdded = RegisterAs<Scale::Kernel>("Scale") &&
                                            RegisterAs<AddToEach::Kernel>("AddToEach") &&
                                            RegisterAs<Probe::Kernel>("Probe");

}  // namespace
