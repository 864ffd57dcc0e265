// The UB that byte_unit.h's Multiples takes, which tiling must know.
#pragma once

#include "work_split.h"

namespace ascendstep {

// A word for each element of a group, and one for each group of the longest tile.
constexpr uint32_t kMultiplesBytes = 4 * (kGroupLength + 256);

}  // namespace ascendstep
