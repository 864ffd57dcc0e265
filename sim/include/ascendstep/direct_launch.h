// What ICPU_RUN_KF and `kernel<<<blocks, nullptr, stream>>>(arguments)` share.
#pragma once

#include "ascendstep/launch.h"
#include "kernel_operator.h"

namespace ascendstep::sim {

template <typename T>
T OnCore(const T& argument) {
    if constexpr (std::is_pointer_v<T> && std::is_convertible_v<T, const void*>) {
        return reinterpret_cast<T>(aicore::ReachableAddress(argument));
    } else {
        return argument;
    }
}

// Evaluates the arguments once, and not once for each core.
template <typename Kernel, typename... Arguments>
Launch DirectLaunch(const char* name, Kernel kernel, uint32_t blockDim, Arguments... arguments) {
    Launch launch;
    launch.kernelName = name;
    launch.blockDim = blockDim;
    launch.kernel = [=] { kernel(OnCore(arguments)...); };
    launch.hostView = HostView;
    return launch;
}

}  // namespace ascendstep::sim
