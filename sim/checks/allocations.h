// The global memory that kernels may touch: what sim::RegisterGlobal was given.
#pragma once

#include <optional>

#include "ascendstep/launch.h"
#include "range_map.h"

namespace ascendstep::aicore {

struct Allocation : Range {
    // From here to the end, the bytes are more than the program asked for.
    uint64_t paddingBegin;
};

std::optional<Allocation> FindAllocation(uint64_t address);

inline Range RangeOf(const sim::Extent& tensor) {
    const auto begin = reinterpret_cast<uintptr_t>(tensor.data);
    return {begin, begin + tensor.bytes};
}

}  // namespace ascendstep::aicore
