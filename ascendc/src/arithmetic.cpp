#include "arithmetic.h"

#include <cmath>
#include <functional>
#include <limits>
#include <string_view>

namespace ascendstep::aicore {
namespace {

template <typename T>
T Rectified(T value) {
    return Larger(value, T{0});
}

// Rounds to 9 significant bits, which misses the precision that the vendor says these instructions miss.
float Rough(float value) {
    constexpr uint32_t kDropped = (1u << 15) - 1;
    return value != value ? value : BitCast<float>((BitCast<uint32_t>(value) + kDropped / 2) & ~kDropped);
}

// A signed number keeps its sign bit.
template <typename T>
int64_t ShiftedLeft(int64_t value, int64_t bits) {
    const auto shifted = static_cast<int64_t>(static_cast<uint64_t>(value) << bits);
    if constexpr (std::is_unsigned_v<T>) return shifted;
    return (shifted & std::numeric_limits<T>::max()) | (value & std::numeric_limits<T>::min());
}

// Whether a formula uses the one-letter variable.
constexpr bool Mentions(std::string_view formula, char variable) {
    const auto isLetter = [&](size_t at) { return at < formula.size() && formula[at] >= 'a' && formula[at] <= 'z'; };
    for (size_t at = 0; at < formula.size(); ++at) {
        if (formula[at] == variable && !isLetter(at - 1) && !isLetter(at + 1)) return true;
    }
    return false;
}

enum class Form { UNARY, BINARY, BITWISE, WIDE_BINARY, SCALAR, WIDE_SCALAR, ROUTINE, SCALAR_ROUTINE };

#define ASCENDSTEP_DEFINE(name, form, formula, ...)                                   \
    struct name##Rule {                                                               \
        using Supported = Types<__VA_ARGS__>;                                         \
        static constexpr Form kForm = Form::form;                                     \
        static constexpr bool kReadsDst = Mentions(#formula, 'd');                    \
        template <typename T, typename Wide>                                          \
        static Wide Apply(Wide a, [[maybe_unused]] Wide b, [[maybe_unused]] Wide d) { \
            return formula;                                                           \
        }                                                                             \
    };
ASCENDSTEP_INSTRUCTIONS(ASCENDSTEP_DEFINE)
#undef ASCENDSTEP_DEFINE

template <typename Rule, typename T, typename Source>
void Elementwise(const Stretch& stretch) {
    constexpr Form form = Rule::kForm;
    constexpr bool isBinary = form == Form::BINARY || form == Form::BITWISE || form == Form::WIDE_BINARY;
    T* dst = reinterpret_cast<T*>(stretch.dst);
    const auto* src0 = reinterpret_cast<const Source*>(stretch.src[0]);
    const auto* src1 = reinterpret_cast<const Source*>(stretch.src[1]);
    const auto scalar = Widen(Load<Source>(&stretch.scalar));
    const size_t count = stretch.count;
#pragma omp simd
    for (size_t i = 0; i < count; ++i) {
        dst[i] =
            static_cast<T>(Rule::template Apply<T>(Widen(src0[i]), isBinary ? Widen(src1[i]) : scalar, Widen(dst[i])));
    }
}

template <typename Rule>
Formula FormulaOf(Type dst, Type src) {
    if constexpr (Rule::kForm == Form::WIDE_BINARY || Rule::kForm == Form::WIDE_SCALAR) {
        if (dst != src) return {Elementwise<Rule, float, half>, Rule::kReadsDst};
    }
    const auto loopFor = [](auto value) -> Loop { return Elementwise<Rule, decltype(value), decltype(value)>; };
    return {WithType(typename Rule::Supported{}, dst, loopFor), Rule::kReadsDst};
}

// The count is a multiple of 8.
template <typename T, typename Holds>
void CompareLoop(const Stretch& stretch) {
    const auto scalar = Widen(Load<T>(&stretch.scalar));
    const Stretch own = stretch;
    for (size_t byte = 0; byte < own.count / 8; ++byte) {
        unsigned bits = 0;
        for (size_t bit = 0; bit < 8; ++bit) {
            const size_t i = byte * 8 + bit;
            bits |= Holds{}(Widen(Load<T>(own.src[0], i)), own.src[1] ? Widen(Load<T>(own.src[1], i)) : scalar) << bit;
        }
        own.dst[byte] = static_cast<uint8_t>(bits);
    }
}

template <typename Holds>
Loop CompareLoopFor(Type type) {
    return WithType(Types<half, float, int32_t>{}, type,
                    [](auto value) -> Loop { return CompareLoop<decltype(value), Holds>; });
}

template <typename Word>
void SelectLoop(const Stretch& stretch) {
    const Stretch own = stretch;
    for (size_t i = 0; i < own.count; ++i) {
        const size_t bit = own.option + i;
        // Dropout's bits are random, so a branch here would be mispredicted half the time.
        const Word first = -static_cast<Word>(own.src[2][bit / 8] >> bit % 8 & 1);
        const Word second = own.src[1] ? Load<Word>(own.src[1], i) : static_cast<Word>(own.scalar);
        Store<Word>(own.dst, i, (Load<Word>(own.src[0], i) & first) | (second & ~first));
    }
}

template <typename Word>
void FillLoop(const Stretch& stretch) {
    std::fill_n(reinterpret_cast<Word*>(stretch.dst), stretch.count, static_cast<Word>(stretch.scalar));
}

template <typename Word>
void CopyLoop(const Stretch& stretch) {
    std::memmove(stretch.dst, stretch.src[0], stretch.count * sizeof(Word));
}

}  // namespace

Formula FindFormula(Op op, Type dst, Type src) {
#define ASCENDSTEP_FINDER(name, ...) FormulaOf<name##Rule>,
    static constexpr Formula (*kFinders[])(Type, Type) = {ASCENDSTEP_INSTRUCTIONS(ASCENDSTEP_FINDER)};
#undef ASCENDSTEP_FINDER
    return kFinders[static_cast<int>(op)](dst, src);
}

Loop FindCompare(AscendC::CMPMODE mode, Type type) {
    // In the order of CMPMODE.
    static constexpr Loop (*kFinders[])(Type) = {
        CompareLoopFor<std::less<>>,       CompareLoopFor<std::greater<>>,       CompareLoopFor<std::equal_to<>>,
        CompareLoopFor<std::less_equal<>>, CompareLoopFor<std::greater_equal<>>, CompareLoopFor<std::not_equal_to<>>,
    };
    return kFinders[static_cast<int>(mode)](type);
}

Loop FindSelect(uint32_t elementBytes) { return elementBytes == 2 ? SelectLoop<uint16_t> : SelectLoop<uint32_t>; }
Loop FindFill(uint32_t elementBytes) { return elementBytes == 2 ? FillLoop<uint16_t> : FillLoop<uint32_t>; }
Loop FindCopy(uint32_t elementBytes) { return elementBytes == 2 ? CopyLoop<uint16_t> : CopyLoop<uint32_t>; }

}  // namespace ascendstep::aicore
