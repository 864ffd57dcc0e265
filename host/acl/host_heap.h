// Host memory that knows its own blocks, so that a bad free is an error.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>

#include "acl/failure.h"
#include "acl/handles.h"

namespace ascendstep {

// What CANN's allocations are aligned to.
inline constexpr size_t kAlignment = 512;

constexpr size_t AlignUp(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

struct FreeBlock {
    void* allocation = nullptr;
    void operator()(uint8_t*) const { std::free(allocation); }
};
using Block = std::unique_ptr<uint8_t, FreeBlock>;

// glibc's posix_memalign asks for more than it frees, so in a loop it fails to reuse its blocks, and the heap keeps
// growing. Large blocks are therefore aligned here. Small ones keep their exact bounds, which ASan checks.
inline Block AllocateBlock(size_t bytes) {
    constexpr size_t kLargeBytes = 128 << 10;
    void* allocation = nullptr;
    if (bytes < kLargeBytes) {
        if (posix_memalign(&allocation, kAlignment, bytes) != 0) allocation = nullptr;
    } else if (bytes <= SIZE_MAX - kAlignment) {
        allocation = std::malloc(bytes + kAlignment);
    }
    if (!allocation) Fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "out of memory: the host cannot spare ", bytes, " bytes");
    const auto start = AlignUp(reinterpret_cast<uintptr_t>(allocation), kAlignment);
    return Block(reinterpret_cast<uint8_t*>(start), FreeBlock{allocation});
}

class HostHeap {
public:
    void* Allocate(size_t bytes) {
        Block block = AllocateBlock(bytes);
        const auto lock = LockTables();
        uint8_t* start = block.get();
        blocks_.emplace(reinterpret_cast<uintptr_t>(start), Held{std::move(block), bytes});
        return start;
    }

    void Free(void* address) {
        if (const auto lock = LockTables(); blocks_.erase(reinterpret_cast<uintptr_t>(address)) == 0) {
            Fail(ACL_ERROR_RT_PARAM_INVALID, address, " is not the start of a live allocation");
        }
    }

    // How many bytes of its block lie at and after this address: none, if it is in no block.
    size_t BytesFrom(const void* address) const {
        const auto position = reinterpret_cast<uintptr_t>(address);
        const auto lock = LockTables();
        const auto next = blocks_.upper_bound(position);
        if (next == blocks_.begin()) return 0;
        const auto& [start, held] = *std::prev(next);
        return position < start + held.bytes ? start + held.bytes - position : 0;
    }

private:
    struct Held {
        Block block;
        size_t bytes;
    };

    std::map<uintptr_t, Held> blocks_;
};

}  // namespace ascendstep
