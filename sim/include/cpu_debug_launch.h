// Behind `kernel<<<blocks, nullptr, stream>>>(arguments)`, which project/asc.py rewrites as a call of Chevrons.
#pragma once

#include "ascendstep/direct_launch.h"

namespace ascendstep::sim {

template <typename Kernel, typename Unused = std::nullptr_t>
auto Chevrons(const char* name, Kernel kernel, uint32_t blockDim, Unused = nullptr, void* stream = nullptr) {
    return [=](auto... arguments) {
        Launch launch = DirectLaunch(name, kernel, blockDim, arguments...);
        launch.autoSync = true;  // As in CANN's compiler.
        EnqueueOrExit(std::move(launch), stream);
    };
}

}  // namespace ascendstep::sim
