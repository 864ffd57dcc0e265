// Linked into the portable library, which runs anywhere.
#include <cstddef>
#include <cstdint>

// Asks the processor to bring each address into its cache. An address need not be valid.
extern "C" void ascendstepPrefetch(const uintptr_t* addresses, size_t count) {
    for (size_t i = 0; i < count; ++i) __builtin_prefetch(reinterpret_cast<const void*>(addresses[i]));
}
