// What a tiling function decides.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <vector>

namespace ascendstep {

// Fills memory that nobody has written. It reads as NaN in every floating-point type.
inline constexpr uint8_t kGarbage = 0xFF;

struct Tiling {
    // What CANN's argument buffer leaves for tiling data.
    static constexpr size_t kMaxDataBytes = 8192;

    // Which of the OpDef's combinations of dtypes and formats the call has.
    size_t combination = 0;
    uint32_t blockDim = 0;
    uint64_t key = 0;
    uint32_t scheduleMode = 0;
    size_t workspaceBytes = 0;
    std::vector<uint8_t> data;

    template <typename T>
    T As() const {
        if (data.size() != sizeof(T)) throw std::invalid_argument("the tiling data is not of this type");
        T value;
        std::memcpy(&value, data.data(), sizeof(T));
        return value;
    }
};

}  // namespace ascendstep
