// ACL's helpers for element types.
#include <algorithm>
#include <cmath>
#include <limits>

#include "acl/acl_base.h"
#include "graph/types.h"

namespace {

constexpr int kFractionBits = 10;
constexpr int kSign = 0x8000;
constexpr int kInfinity = 0x7C00;
constexpr int kQuietNan = 0x7E00;
// Subnormals share the smallest exponent.
constexpr int kMinExponent = -14;

}  // namespace

size_t aclDataTypeSize(aclDataType dataType) {
    if (dataType == ACL_DT_UNDEFINED) return 0;
    return std::max(ge::GetSizeByDataType(static_cast<ge::DataType>(dataType)), 0);
}

float aclFloat16ToFloat(aclFloat16 value) {
    const int bits = value & ~kSign;
    const int step = std::max((bits >> kFractionBits) - 1, 0);
    float magnitude = std::ldexp(float(bits - (step << kFractionBits)), step + kMinExponent - kFractionBits);
    if (bits == kInfinity) magnitude = std::numeric_limits<float>::infinity();
    if (bits > kInfinity) magnitude = std::numeric_limits<float>::quiet_NaN();
    return value & kSign ? -magnitude : magnitude;
}

aclFloat16 aclFloatToFloat16(float value) {
    const int sign = std::signbit(value) ? kSign : 0;
    if (std::isnan(value)) return sign | kQuietNan;
    const float magnitude = std::min(std::fabs(value), 65536.0f);
    const int exponent = std::max(std::ilogb(magnitude), kMinExponent);
    // The leading one, and any carry from rounding, add themselves to the exponent field.
    const int significand = static_cast<int>(std::nearbyint(std::ldexp(magnitude, kFractionBits - exponent)));
    return sign | (((exponent - kMinExponent) << kFractionBits) + significand);
}
