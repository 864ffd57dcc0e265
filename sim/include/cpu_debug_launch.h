// Behind `kernel<<<blocks, nullptr, stream>>>(arguments)`, which project/asc.py rewrites as a call of Chevrons.
#pragma once

#include "ascendstep/direct_launch.h"

namespace ascendstep::sim {

template <typename Kernel, typename Unused = std::nullptr_t>
auto Chevrons(const char* name, Kernel kernel, uint32_t blockDim, Unused = nullptr, void* stream = nullptr) {
    return [=](auto... arguments) { EnqueueOrExit(DirectLaunch(name, kernel, blockDim, arguments...), stream); };
}

}  // namespace ascendstep::sim
