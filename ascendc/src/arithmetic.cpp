#include "arithmetic.h"

#include <algorithm>

namespace ascendstep::aicore {
namespace {

template <typename Rule, typename T, typename Source>
void Elementwise(const Stretch& stretch) {
    constexpr Form form = Rule::kForm;
    constexpr bool isBinary =
        form == Form::BINARY || form == Form::BITWISE || form == Form::WIDE_BINARY || form == Form::BINARY_ROUTINE;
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
template <typename T, AscendC::CMPMODE mode>
void CompareLoop(const Stretch& stretch) {
    const auto scalar = Widen(Load<T>(&stretch.scalar));
    const Stretch own = stretch;
    for (size_t byte = 0; byte < own.count / 8; ++byte) {
        unsigned bits = 0;
        for (size_t bit = 0; bit < 8; ++bit) {
            const size_t i = byte * 8 + bit;
            bits |= Holds(mode, Widen(Load<T>(own.src[0], i)), own.src[1] ? Widen(Load<T>(own.src[1], i)) : scalar)
                    << bit;
        }
        own.dst[byte] = static_cast<uint8_t>(bits);
    }
}

template <AscendC::CMPMODE mode>
Loop CompareLoopFor(Type type) {
    return WithType(Types<half, float, int32_t>{}, type,
                    [](auto value) -> Loop { return CompareLoop<decltype(value), mode>; });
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

template <Op op>
void ForEachPair(float* dst, const float* src, size_t count) {
#pragma omp simd
    for (size_t i = 0; i < count; ++i) dst[i] = Combined<op>(src[2 * i], src[2 * i + 1]);
}

}  // namespace

void CombinePairs(Op op, float* dst, const float* src, size_t count) {
    if (op == Op::kAdd) return ForEachPair<Op::kAdd>(dst, src, count);
    if (op == Op::kMax) return ForEachPair<Op::kMax>(dst, src, count);
    ForEachPair<Op::kMin>(dst, src, count);
}

Formula FindFormula(Op op, Type dst, Type src) {
#define ASCENDSTEP_FINDER(name, ...) FormulaOf<RuleOf<Op::k##name>>,
    static constexpr Formula (*kFinders[])(Type, Type) = {ASCENDSTEP_INSTRUCTIONS(ASCENDSTEP_FINDER)};
#undef ASCENDSTEP_FINDER
    return kFinders[static_cast<int>(op)](dst, src);
}

// A copy can combine two types that the vector unit cannot.
Loop FindAtomic(Op op, Type type) {
    const auto loopFor = [op](auto value) -> Loop {
        using T = decltype(value);
        if (op == Op::kAdd) return Elementwise<RuleOf<Op::kAdd>, T, T>;
        return op == Op::kMax ? Elementwise<RuleOf<Op::kMax>, T, T> : Elementwise<RuleOf<Op::kMin>, T, T>;
    };
    const Loop loop = WithType(Types<bfloat16_t, int8_t>{}, type, loopFor);
    return loop ? loop : FindFormula(op, type, type).loop;
}

Loop FindCompare(AscendC::CMPMODE mode, Type type) {
    using Mode = AscendC::CMPMODE;
    // In the order of CMPMODE.
    static constexpr Loop (*kFinders[])(Type) = {
        CompareLoopFor<Mode::LT>, CompareLoopFor<Mode::GT>, CompareLoopFor<Mode::EQ>,
        CompareLoopFor<Mode::LE>, CompareLoopFor<Mode::GE>, CompareLoopFor<Mode::NE>,
    };
    return kFinders[static_cast<int>(mode)](type);
}

Loop FindSelect(uint32_t elementBytes) { return elementBytes == 2 ? SelectLoop<uint16_t> : SelectLoop<uint32_t>; }
Loop FindFill(uint32_t elementBytes) { return elementBytes == 2 ? FillLoop<uint16_t> : FillLoop<uint32_t>; }
Loop FindCopy(uint32_t elementBytes) { return elementBytes == 2 ? CopyLoop<uint16_t> : CopyLoop<uint32_t>; }

}  // namespace ascendstep::aicore
