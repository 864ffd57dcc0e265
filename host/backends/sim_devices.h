#pragma once

#include <cstddef>
#include <cstdint>

namespace ascendstep::backend {

// The SoC's HBM, unless ASCENDSTEP_SIM_MEMORY says otherwise.
size_t MemoryCapacity(int32_t device);

}  // namespace ascendstep::backend
