// How the executor calls a kernel.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

namespace ascendstep {

// Takes one address for each input and output of the OpDef, then the workspace and the tiling data.
using KernelEntry = void (*)(uint8_t* const* arguments);

struct Kernel {
    KernelEntry entry = nullptr;
    // Whether CANN would compile it with --cce-auto-sync.
    bool autoSync = false;
    // Whether what the chip tolerates is an error too, as it is for our own kernels.
    bool strict = true;
    // Where its project may have a file of waivers.
    const char* waivers = nullptr;
};

// A kernel may take an address as any pointer, and its tiling data by value.
template <typename T>
T KernelArgument(uint8_t* address) {
    if constexpr (std::is_pointer_v<T>) {
        return reinterpret_cast<T>(address);
    } else {
        T value;
        std::memcpy(&value, address, sizeof(T));
        return value;
    }
}

template <typename... Parameters, size_t... I>
void CallKernel(void (*kernel)(Parameters...), uint8_t* const* arguments, std::index_sequence<I...>) {
    kernel(KernelArgument<Parameters>(arguments[I])...);
}

template <typename... Parameters>
void CallKernel(void (*kernel)(Parameters...), uint8_t* const* arguments) {
    CallKernel(kernel, arguments, std::index_sequence_for<Parameters...>());
}

template <typename... Parameters>
constexpr size_t CountParameters(void (*)(Parameters...)) {
    return sizeof...(Parameters);
}

}  // namespace ascendstep
