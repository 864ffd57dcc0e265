// A bfloat16 for tiling data.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

namespace Ops::Base {

struct bfloat16 {
    bfloat16() = default;
    // It rounds to the nearest, and ties to even.
    bfloat16(float number) {
        uint32_t bits;
        std::memcpy(&bits, &number, sizeof(bits));
        value = std::isnan(number) ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    }

    operator float() const {
        const uint32_t bits = uint32_t{value} << 16;
        float number;
        std::memcpy(&number, &bits, sizeof(number));
        return number;
    }

    uint16_t value = 0;
};

}  // namespace Ops::Base
