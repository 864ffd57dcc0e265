// Integer helpers that CANN's operator repositories share.
#pragma once

#include <cstdint>

namespace Ops::Base {

template <typename T>
constexpr T FloorDiv(T value, T unit) {
    return value / unit;
}

template <typename T>
constexpr T CeilDiv(T value, T unit) {
    return static_cast<T>((static_cast<uint64_t>(value) + unit - 1) / unit);
}

template <typename T>
constexpr T FloorAlign(T value, T unit) {
    return FloorDiv(value, unit) * unit;
}

template <typename T>
constexpr T CeilAlign(T value, T unit) {
    return CeilDiv(value, unit) * unit;
}

}  // namespace Ops::Base
