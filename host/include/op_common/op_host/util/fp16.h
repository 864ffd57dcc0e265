// A float16 for tiling data.
#pragma once

#include <type_traits>

#include "acl/acl_base.h"

namespace Ops::Base {

struct fp16_t {
    fp16_t() = default;
    // As in CANN, a uint16_t is taken as the bits.
    fp16_t(uint16_t bits) : val(bits) {}
    template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
    fp16_t(T value) : val(aclFloatToFloat16(static_cast<float>(value))) {}

    float toFloat() const { return aclFloat16ToFloat(val); }
    operator float() const { return toFloat(); }

    uint16_t val = 0;
};

}  // namespace Ops::Base
