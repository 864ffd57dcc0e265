// Element types and memory formats as op_host code names them, with CANN's values.
#pragma once

#include <cstdint>

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;

inline constexpr int64_t UNKNOWN_DIM = -1;
inline constexpr int64_t UNKNOWN_DIM_NUM = -2;

// clang-format off
#define ASCENDSTEP_DATA_TYPES(X)                                                                                    \
    X(DT_FLOAT, 0) X(DT_FLOAT16, 1) X(DT_INT8, 2) X(DT_INT32, 3) X(DT_UINT8, 4) X(DT_INT16, 6) X(DT_UINT16, 7)      \
    X(DT_UINT32, 8) X(DT_INT64, 9) X(DT_UINT64, 10) X(DT_DOUBLE, 11) X(DT_BOOL, 12) X(DT_STRING, 13)                \
    X(DT_COMPLEX64, 16) X(DT_COMPLEX128, 17) X(DT_QINT8, 18) X(DT_QINT16, 19) X(DT_QINT32, 20) X(DT_QUINT8, 21)     \
    X(DT_QUINT16, 22) X(DT_RESOURCE, 23) X(DT_VARIANT, 26) X(DT_BF16, 27) X(DT_UNDEFINED, 28) X(DT_INT4, 29)        \
    X(DT_UINT1, 30) X(DT_INT2, 31) X(DT_UINT2, 32) X(DT_COMPLEX32, 33) X(DT_HIFLOAT8, 34) X(DT_FLOAT8_E5M2, 35)     \
    X(DT_FLOAT8_E4M3FN, 36) X(DT_FLOAT8_E8M0, 37) X(DT_FLOAT6_E3M2, 38) X(DT_FLOAT6_E2M3, 39)                       \
    X(DT_FLOAT4_E2M1, 40) X(DT_FLOAT4_E1M2, 41) X(DT_HIFLOAT4, 42) X(DT_MAX, 43)

#define ASCENDSTEP_FORMATS(X)                                                                                       \
    X(FORMAT_NCHW, 0) X(FORMAT_NHWC, 1) X(FORMAT_ND, 2) X(FORMAT_NC1HWC0, 3) X(FORMAT_FRACTAL_Z, 4)                 \
    X(FORMAT_NC1HWC0_C04, 12) X(FORMAT_FRACTAL_Z_C04, 13) X(FORMAT_CHWN, 14) X(FORMAT_HWCN, 16)                     \
    X(FORMAT_C1HWNCoC0, 25)                                                                                         \
    X(FORMAT_NDHWC, 27) X(FORMAT_FRACTAL_NZ, 29) X(FORMAT_NCDHW, 30) X(FORMAT_DHWCN, 31) X(FORMAT_NDC1HWC0, 32)     \
    X(FORMAT_FRACTAL_Z_3D, 33) X(FORMAT_NC, 35) X(FORMAT_DHWNC, 36) X(FORMAT_FRACTAL_ZN_LSTM, 38)                   \
    X(FORMAT_RESERVED, 40) X(FORMAT_ALL, 41) X(FORMAT_NULL, 42) X(FORMAT_ND_RNN_BIAS, 43)                           \
    X(FORMAT_FRACTAL_ZN_RNN, 44) X(FORMAT_NCL, 47) X(FORMAT_FRACTAL_NZ_C0_16, 50) X(FORMAT_FRACTAL_NZ_C0_32, 51)    \
    X(FORMAT_FRACTAL_NZ_C0_2, 52) X(FORMAT_FRACTAL_NZ_C0_4, 53) X(FORMAT_FRACTAL_NZ_C0_8, 54) X(FORMAT_MAX, 255)
// clang-format on

#define ASCENDSTEP_ENUMERATOR(name, value) name = value,
enum DataType { ASCENDSTEP_DATA_TYPES(ASCENDSTEP_ENUMERATOR) };
enum Format { ASCENDSTEP_FORMATS(ASCENDSTEP_ENUMERATOR) };
#undef ASCENDSTEP_ENUMERATOR

// The higher bits of a format give its variant.
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }

// Bytes in one element, or -1 if that is not a whole number.
inline int GetSizeByDataType(DataType dataType) {
    switch (dataType) {
        case DT_INT8:
        case DT_UINT8:
        case DT_BOOL:
            return 1;
        case DT_FLOAT16:
        case DT_BF16:
        case DT_INT16:
        case DT_UINT16:
            return 2;
        case DT_FLOAT:
        case DT_INT32:
        case DT_UINT32:
        case DT_COMPLEX32:
            return 4;
        case DT_DOUBLE:
        case DT_INT64:
        case DT_UINT64:
        case DT_COMPLEX64:
            return 8;
        case DT_COMPLEX128:
            return 16;
        default:
            return -1;
    }
}

inline int64_t GetSizeInBytes(int64_t elements, DataType dataType) {
    if (dataType == DT_INT4) return (elements + 1) / 2;
    return elements < 0 || GetSizeByDataType(dataType) < 0 ? -1 : elements * GetSizeByDataType(dataType);
}

}  // namespace ge
