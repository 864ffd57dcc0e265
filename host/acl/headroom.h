// OpenBLAS and libgomp end the process if they cannot get memory, so we ask the system before they do.
#pragma once

#include <sys/mman.h>

#include <cstddef>

namespace ascendstep {

inline bool HasHeadroom(size_t bytes) {
    void* const block =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return block != MAP_FAILED && munmap(block, bytes) == 0;
}

}  // namespace ascendstep
