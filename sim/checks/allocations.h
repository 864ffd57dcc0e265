// The global memory that kernels may touch: what sim::RegisterGlobal was given.
#pragma once

#include <optional>

#include "range_map.h"

namespace ascendstep::aicore {

std::optional<Range> FindAllocation(uint64_t address);

}  // namespace ascendstep::aicore
