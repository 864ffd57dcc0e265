// Template keys: one declaration, from which the host makes a tiling key and the build a kernel's template arguments.
// ASCENDC_TPL_PRE makes the preprocessor spell it out for project/template_keys.py, and ASCENDC_TPL_KERNEL hides it.
#pragma once

#include <cstdint>

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8

#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2

// These tie an argument to a tensor's dtype, which only lets CANN build fewer variants.
#define ASCENDC_TPL_INPUT(index)
#define ASCENDC_TPL_OUTPUT(index)

#define C_DT_FLOAT 0
#define C_DT_FLOAT16 1
#define C_DT_INT8 2
#define C_DT_INT32 3
#define C_DT_UINT8 4
#define C_DT_INT16 6
#define C_DT_UINT16 7
#define C_DT_UINT32 8
#define C_DT_INT64 9
#define C_DT_UINT64 10
#define C_DT_DOUBLE 11
#define C_DT_BOOL 12
#define C_DT_BF16 27
#define C_DT_INT4 29

#define C_FORMAT_NCHW 0
#define C_FORMAT_NHWC 1
#define C_FORMAT_ND 2
#define C_FORMAT_NC1HWC0 3
#define C_FORMAT_FRACTAL_Z 4
#define C_FORMAT_NDHWC 27
#define C_FORMAT_FRACTAL_NZ 29
#define C_FORMAT_NCDHW 30
#define C_FORMAT_NCL 47

inline constexpr uint64_t INVALID_TILING_KEY = ~uint64_t{0};

// clang-format off
#if defined(ASCENDC_TPL_PRE)

#define ASCENDSTEP_TPL_DECL(kind, name, bits, ...) @ascendstep_declare kind name bits __VA_ARGS__ @
#define ASCENDSTEP_TPL_SEL(kind, name, ...) @ascendstep_select kind name __VA_ARGS__ @
#define ASCENDC_TPL_ARGS_DECL(op, ...) __VA_ARGS__
#define ASCENDC_TPL_ARGS_SEL(...) @ascendstep_selection @ __VA_ARGS__
#define ASCENDC_TPL_SEL(...) __VA_ARGS__

#elif defined(ASCENDC_TPL_KERNEL)

#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)

#else

#include "ascendstep/template_key.h"

#define ASCENDSTEP_TPL_DECL(kind, name, bits, ...) \
    ::ascendstep::TemplateParameter{::ascendstep::TemplateParameter::kind, name, bits, {__VA_ARGS__}}
#define ASCENDC_TPL_ARGS_DECL(op, ...) \
    static const std::vector<::ascendstep::TemplateParameter> g_tilingDeclareParams{__VA_ARGS__}
#define ASCENDC_TPL_SEL(...)
#define GET_TPL_TILING_KEY(...) ::ascendstep::TemplateKey(g_tilingDeclareParams, __VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) static_cast<void>((context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__)))

#endif

#define ASCENDC_TPL_DTYPE_DECL(name, ...)       ASCENDSTEP_TPL_DECL(kNumber, #name, 8, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_DECL(name, ...)      ASCENDSTEP_TPL_DECL(kNumber, #name, 8, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...)        ASCENDSTEP_TPL_DECL(kNumber, #name, 1, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_DECL(name, ...)    ASCENDSTEP_TPL_DECL(kType, #name, 8, __VA_ARGS__)
#define ASCENDC_TPL_UINT_DECL(name, bits, ...)  ASCENDSTEP_TPL_DECL(kListed, #name, bits, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) ASCENDSTEP_TPL_DECL(kKernelType, #name, 8, __VA_ARGS__)

#define ASCENDC_TPL_DTYPE_SEL(name, ...)              ASCENDSTEP_TPL_SEL(kNumber, #name, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_SEL(name, ...)             ASCENDSTEP_TPL_SEL(kNumber, #name, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_SEL(name, ...)               ASCENDSTEP_TPL_SEL(kNumber, #name, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_SEL(name, ...)           ASCENDSTEP_TPL_SEL(kType, #name, __VA_ARGS__)
#define ASCENDC_TPL_UINT_SEL(name, ...)               ASCENDSTEP_TPL_SEL(kListed, #name, __VA_ARGS__)
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) ASCENDSTEP_TPL_SEL(kKernelType, #name, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...)              ASCENDSTEP_TPL_SEL(kKernelType, "", __VA_ARGS__)
#define ASCENDC_TPL_TILING_STRUCT_SEL(name)           ASCENDSTEP_TPL_SEL(kTilingStruct, #name, )
#define ASCENDC_TPL_DETERMINISTIC_SEL(...)
// clang-format on
