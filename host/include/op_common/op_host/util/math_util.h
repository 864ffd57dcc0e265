// Integer rounding for tiling functions. As in CANN, a divisor of zero does not trap.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace Ops::Base {

template <typename T>
using IfInteger = std::enable_if_t<std::is_integral_v<T>, T>;

template <typename T>
IfInteger<T> FloorDiv(T value, T unit) {
    return unit ? value / unit : value;
}

template <typename T>
IfInteger<T> CeilDiv(T value, T unit) {
    if (!unit) return value;
    const bool roundedDown = value % unit != 0 && (value > 0) == (unit > 0);
    return value / unit + roundedDown;
}

template <typename T>
IfInteger<T> FloorAlign(T value, T unit) {
    return FloorDiv(value, unit) * unit;
}

// Saturates where the result does not fit.
template <typename T>
IfInteger<T> CeilAlign(T value, T unit) {
    T aligned;
    return __builtin_mul_overflow(CeilDiv(value, unit), unit, &aligned) ? std::numeric_limits<T>::max() : aligned;
}

template <typename T>
std::enable_if_t<std::is_floating_point_v<T>, bool> IsFloatEqual(T a, T b) {
    return a == b || std::fabs(a - b) <= std::numeric_limits<T>::epsilon();
}

}  // namespace Ops::Base
