// What the thin templates of the Ascend C API hand to the core in ascendc/src.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "ascendstep/ascendc/floats.h"

namespace ascendstep::aicore {

// The simulator checks every call. Device `cpu` compiles the same code without the checks.
#ifdef ASCENDSTEP_UNCHECKED
inline constexpr bool kChecked = false;
#else
inline constexpr bool kChecked = true;
#endif

// A call may start by offering its work to a function of cpu/simd/cpu/vector_calls.h, which returns whether it did it.
// The tag keeps the templates that do so apart from those that do not, for the linker.
#ifdef ASCENDSTEP_SIMD
#define ASCENDSTEP_TRY_SIMD(...) \
    if (::ascendstep::aicore::simd::__VA_ARGS__) return
#define ASCENDSTEP_SIMD_TAG __attribute__((abi_tag("simd")))
#else
#define ASCENDSTEP_TRY_SIMD(...)
#define ASCENDSTEP_SIMD_TAG
#endif

// As a default argument, Here() is the line of the kernel that makes the call.
struct Caller {
    static Caller Here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }
    const char* file;
    int line;
};

// A function pointer has no default arguments, so a call has a second overload for kernels that take its address.
// That one returns Void, which a pointer's type supplies and a direct call cannot.
template <typename Void>
using ForPointer = std::enable_if_t<std::is_void_v<Void>, bool>;
inline constexpr Caller kThroughPointer{"a function pointer", 0};

#define ASCENDSTEP_CALLER ::ascendstep::aicore::Caller caller = ::ascendstep::aicore::Caller::Here()

struct Site {
    const char* call;
    Caller caller;
};

// Reports a call with types that CANN compiles, so that it may stand in a branch that is never taken.
[[noreturn]] void RefuseTypes(const Site& site, const char* supported);

// A place in the Unified Buffer (UB), and the lease on a buffer through which the kernel came by it.
struct Local {
    uint64_t address = 0;
    uint32_t buffer = 0;
    uint32_t lease = 0;
};

// On device `cpu`, this lease marks a tile that is shorter than a repeat.
inline constexpr uint32_t kShortTileLease = ~0u;

// A place in global memory, and the pointer that it was derived from, whose allocation it must stay in.
struct Global {
    uintptr_t address = 0;
    uintptr_t origin = 0;
    bool bypassesL2 = false;
};

enum class Type : uint8_t { kHalf, kBfloat16, kFloat, kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kInt64 };

template <typename... Ts>
struct Types {
    template <typename T>
    static constexpr bool kHas = (std::is_same_v<T, Ts> || ...);

    template <typename T>
    static constexpr int IndexOf() {
        int index = 0;
        (void)((std::is_same_v<T, Ts> || (++index, false)) || ...);
        return index;
    }
};

// In the order of Type.
using VectorTypes = Types<half, bfloat16_t, float, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t>;

template <typename T>
inline constexpr Type kTypeOf = static_cast<Type>(VectorTypes::IndexOf<T>());

template <typename T>
inline uint64_t BitsOf(const T& value) {
    static_assert(sizeof(T) <= sizeof(uint64_t));
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof(T));
    return bits;
}

}  // namespace ascendstep::aicore

// Refuses to compile `name` for any T but those listed.
#define ASCENDSTEP_REQUIRE_TYPE(name, T, ...)                                 \
    static_assert(::ascendstep::aicore::Types<__VA_ARGS__>::template kHas<T>, \
                  "Atlas A2 has " #name " only for " #__VA_ARGS__)

// The same, for a call that CANN compiles for any type. It is reported if it is reached.
#define ASCENDSTEP_EXPECT_TYPE(name, T, ...)                                   \
    if constexpr (!::ascendstep::aicore::Types<__VA_ARGS__>::template kHas<T>) \
    ::ascendstep::aicore::RefuseTypes({#name, caller}, #__VA_ARGS__)

namespace AscendC {

namespace aicore = ::ascendstep::aicore;

inline constexpr uint16_t ONE_BLK_SIZE = 32;
inline constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
inline constexpr uint8_t MAX_REPEAT_TIMES = 255;
inline constexpr int32_t DEFAULT_BLK_NUM = 8;
inline constexpr int32_t DEFAULT_BLK_STRIDE = 1;
inline constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
inline constexpr uint8_t B16_BYTE_SIZE = 2;
inline constexpr uint8_t B32_BYTE_SIZE = 4;
inline constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16;
inline constexpr uint8_t B32_DATA_NUM_PER_BLOCK = 8;
inline constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128;
inline constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64;
inline constexpr uint32_t ONE_BLK_FLOAT_NUM = 8;
inline constexpr uint16_t TWO_BLK_SIZE = 64;
inline constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
inline constexpr uint8_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
inline constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1;
inline constexpr uint8_t DEFAULT_DATA_COPY_STRIDE = 0;
inline constexpr int32_t BLOCK_CUBE = 16;
inline constexpr uint32_t BRCB_BROADCAST_NUMBER = 8;
inline constexpr uint32_t TOTAL_UB_SIZE = 192 * 1024;
inline constexpr uint32_t TMP_UB_OFFSET = 184 * 1024;
inline constexpr uint32_t TMP_UB_SIZE = 8 * 1024;
inline constexpr uint64_t FULL_MASK = ~uint64_t{0};

// Kernels may name it, but no call works on it.
struct int4b_t {
    uint8_t storage;
};

}  // namespace AscendC
