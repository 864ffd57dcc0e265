// Attribute values that specs derive from an operator's arguments, while these are still in double precision.
#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>

#include "aclnn/acl_meta.h"

namespace ascendstep {

inline int64_t MantissaBits(aclDataType dtype) { return dtype == ACL_FLOAT16 ? 10 : dtype == ACL_BF16 ? 7 : 23; }

// Rounds a number in [0, 1] to float32 and then to `dtype`, to nearest with ties to even.
inline float RoundedTo(aclDataType dtype, double value) {
    const auto single = static_cast<float>(value);
    if (single == 0) return 0;
    const int exponent = std::max(std::ilogb(single), dtype == ACL_FLOAT16 ? -14 : -126);
    const double lastPlace = std::ldexp(1.0, exponent - static_cast<int>(MantissaBits(dtype)));
    return static_cast<float>(std::nearbyint(single / lastPlace) * lastPlace);
}

// CANN takes a probability this close to 0 or 1 as exactly that.
inline bool DropsNothing(double prob) { return prob <= DBL_EPSILON; }
inline bool DropsEverything(double prob) { return 1 - prob <= DBL_EPSILON; }

// The least x for which x / 2^k >= prob.
inline int64_t KeepThreshold(double prob, aclDataType dtype) {
    if (DropsNothing(prob)) return 0;
    return static_cast<int64_t>(std::ceil(std::ldexp(RoundedTo(dtype, prob), static_cast<int>(MantissaBits(dtype)))));
}

inline float KeepScale(double prob, aclDataType dtype) {
    const float kept = RoundedTo(dtype, 1 - prob);
    return kept == 0 ? INFINITY : 1.0f / kept;
}

}  // namespace ascendstep
