// The buffers of a matrix core, which are the same on every chip that the simulator models.
#pragma once

#include <cstdint>

namespace ascendstep {

inline constexpr int64_t kL1Bytes = 512 * 1024;
inline constexpr int64_t kL0InputBytes = 64 * 1024;  // L0A and L0B, each.
inline constexpr int64_t kL0CBytes = 128 * 1024;
inline constexpr int64_t kBiasTableBytes = 1024;
// The matrix core works on squares of this side.
inline constexpr int64_t kFractalSide = 16;

}  // namespace ascendstep
