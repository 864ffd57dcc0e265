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
    void operator()(uint8_t* block) const { std::free(block); }
};
using Block = std::unique_ptr<uint8_t, FreeBlock>;

inline Block AllocateBlock(size_t bytes) {
    void* block = nullptr;
    if (posix_memalign(&block, kAlignment, bytes) != 0) {
        Fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "out of memory: the host cannot spare ", bytes, " bytes");
    }
    return Block(static_cast<uint8_t*>(block));
}

class HostHeap {
public:
    void* Allocate(size_t bytes) {
        Block block = AllocateBlock(bytes);
        const auto lock = LockTables();
        sizes_.emplace(reinterpret_cast<uintptr_t>(block.get()), bytes);
        return block.release();
    }

    void Free(void* address) {
        if (const auto lock = LockTables(); sizes_.erase(reinterpret_cast<uintptr_t>(address)) == 0) {
            Fail(ACL_ERROR_RT_PARAM_INVALID, address, " is not the start of a live allocation");
        }
        std::free(address);
    }

    // How many bytes of its block lie at and after this address: none, if it is in no block.
    size_t BytesFrom(const void* address) const {
        const auto position = reinterpret_cast<uintptr_t>(address);
        const auto lock = LockTables();
        const auto next = sizes_.upper_bound(position);
        if (next == sizes_.begin()) return 0;
        const auto [start, size] = *std::prev(next);
        return position < start + size ? start + size - position : 0;
    }

private:
    std::map<uintptr_t, size_t> sizes_;
};

}  // namespace ascendstep
