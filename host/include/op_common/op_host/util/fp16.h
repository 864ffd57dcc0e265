// A float16 for tiling data.
#pragma once

#include "acl/acl_base.h"

namespace Ops::Base {

struct fp16_t {
    fp16_t() = default;
    // As in CANN, a uint16_t is taken as the bits.
    fp16_t(uint16_t bits) : val(bits) {}
    fp16_t(float value) : val(aclFloatToFloat16(value)) {}
    fp16_t(double value) : fp16_t(static_cast<float>(value)) {}

    float toFloat() const { return aclFloat16ToFloat(val); }
    operator float() const { return toFloat(); }

    uint16_t val = 0;
};

}  // namespace Ops::Base
