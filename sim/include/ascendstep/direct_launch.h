// What ICPU_RUN_KF and `kernel<<<blocks, nullptr, stream>>>(arguments)` share.
#pragma once

#include "ascendstep/launch.h"
#include "kernel_operator.h"

namespace ascendstep::aicore {

// Watches the allocation at this address for stores through raw pointers.
void WatchArgument(uintptr_t address);

}  // namespace ascendstep::aicore

namespace ascendstep::sim {

template <typename T>
T OnCore(const T& argument) {
    if constexpr (std::is_pointer_v<T> && std::is_convertible_v<T, const void*>) {
        const uintptr_t address = aicore::ReachableAddress(argument);
        aicore::WatchArgument(address);
        return reinterpret_cast<T>(address);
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
    launch.autoSync = true;  // As in CANN's compiler.
    launch.strict = false;
    launch.hostView = HostView;
    return launch;
}

}  // namespace ascendstep::sim
