// The loops that compute. They check nothing.
#pragma once

#include "ascendstep/ascendc/cast.h"
#include "ascendstep/ascendc/formulas.h"
#include "ascendstep/ascendc/select.h"

namespace ascendstep::aicore {

// Consecutive elements of each operand. Where the second source is null, `scalar` stands in for it.
struct Stretch {
    uint8_t* dst;
    const uint8_t* src[3];
    uint64_t scalar;
    size_t count;
    uint8_t option = 0;  // The RoundMode of a cast, or the bit that Select starts at in src[2].
};

using Loop = void (*)(const Stretch&);

struct Formula {
    Loop loop;  // Null if the chip lacks the instruction for these types.
    bool readsDst;
};

Formula FindFormula(Op op, Type dst, Type src);
Loop FindAtomic(Op op, Type type);
Loop FindCast(Type from, Type to);
Loop FindCompare(AscendC::CMPMODE mode, Type type);
Loop FindSelect(uint32_t elementBytes);
Loop FindFill(uint32_t elementBytes);
Loop FindCopy(uint32_t elementBytes);

// Combines neighbours: dst[i] = src[2i] op src[2i + 1].
void CombinePairs(Op op, float* dst, const float* src, size_t count);

// Returns visit(T{}) for the T among Ts that `type` names, or an empty result if there is none.
template <typename... Ts, typename Visit>
auto WithType(Types<Ts...>, Type type, Visit visit) {
    std::common_type_t<decltype(visit(Ts{}))...> result{};
    (void)((type == kTypeOf<Ts> && (result = visit(Ts{}), true)) || ...);
    return result;
}

inline size_t SizeOf(Type type) {
    return WithType(VectorTypes{}, type, [](auto value) { return sizeof(value); });
}

// The type in which a T is computed.
template <typename T>
auto Widen(T value) {
    if constexpr (std::is_same_v<T, bfloat16_t>) {
        return AscendC::ToFloat(value);
    } else {
        return static_cast<std::conditional_t<std::is_integral_v<T>, int64_t, float>>(value);
    }
}

template <typename T>
T Load(const void* elements, size_t index = 0) {
    T value;
    std::memcpy(&value, static_cast<const uint8_t*>(elements) + index * sizeof(T), sizeof(T));
    return value;
}

template <typename T>
void Store(void* elements, size_t index, T value) {
    std::memcpy(static_cast<uint8_t*>(elements) + index * sizeof(T), &value, sizeof(T));
}

}  // namespace ascendstep::aicore
