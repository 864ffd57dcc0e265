// The templates of the instructions in instructions.h, one macro for each form of call.
#pragma once

#include "ascendstep/ascendc/instructions.h"
#include "ascendstep/ascendc/lanes.h"

namespace ascendstep::aicore {

void Compute(const Site& site, Op op, const Lanes& lanes, const Operand& dst, const Operand& src, uint64_t scalar = 0);
void Compute(const Site& site, Op op, const Lanes& lanes, const Operand& dst, const Operand& src0, const Operand& src1);
void ComputeRoutine(const Site& site, Op op, uint32_t count, const Operand& dst, const Operand& src,
                    const Scratch& scratch, uint64_t scalar);

}  // namespace ascendstep::aicore

// The source type is U, which is T itself unless EXTRA declares it.
#define ASCENDSTEP_TWO_SOURCES(name, EXTRA, U, check)                                                               \
    template <typename T EXTRA()>                                                                                   \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, int32_t count,     \
              ASCENDSTEP_CALLER) {                                                                                  \
        check;                                                                                                      \
        ASCENDSTEP_TRY_SIMD(Compute<aicore::Op::k##name>(count, dst, src0, src1));                                  \
        aicore::Compute({#name, caller}, aicore::Op::k##name, aicore::Lanes::Count(count), dst, src0, src1);        \
    }                                                                                                               \
    template <typename T EXTRA(), bool isSetMask = true>                                                            \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, aicore::Mask mask, \
              int64_t repeats, const BinaryRepeatParams& params, ASCENDSTEP_CALLER) {                               \
        check;                                                                                                      \
        ASCENDSTEP_TRY_SIMD(ComputeRepeat<aicore::Op::k##name>(aicore::Lanes::Repeat(mask, repeats, isSetMask),     \
                                                               params, dst, src0, src1));                           \
        aicore::Compute({#name, caller}, aicore::Op::k##name, aicore::Lanes::Repeat(mask, repeats, isSetMask),      \
                        ASCENDSTEP_STRIDED(dst), ASCENDSTEP_STRIDED(src0), ASCENDSTEP_STRIDED(src1));               \
    }

#define ASCENDSTEP_SOURCE_AND_SCALAR(name, EXTRA, U, check)                                                     \
    template <typename T EXTRA(), bool isSetMask = true>                                                        \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalar, int32_t count,             \
              ASCENDSTEP_CALLER) {                                                                              \
        check;                                                                                                  \
        ASCENDSTEP_TRY_SIMD(Compute<aicore::Op::k##name>(isSetMask ? count : 0, dst, src, scalar));             \
        aicore::Compute({#name, caller}, aicore::Op::k##name, aicore::Lanes::Count(count, isSetMask), dst, src, \
                        aicore::BitsOf(scalar));                                                                \
    }                                                                                                           \
    template <typename T EXTRA(), bool isSetMask = true>                                                        \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalar, aicore::Mask mask,         \
              int64_t repeats, const UnaryRepeatParams& params, ASCENDSTEP_CALLER) {                            \
        check;                                                                                                  \
        aicore::Compute({#name, caller}, aicore::Op::k##name, aicore::Lanes::Repeat(mask, repeats, isSetMask),  \
                        ASCENDSTEP_STRIDED(dst), ASCENDSTEP_STRIDED(src), aicore::BitsOf(scalar));              \
    }

#define ASCENDSTEP_FORM_UNARY(name, ...)                                                                       \
    template <typename T>                                                                                      \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, ASCENDSTEP_CALLER) {        \
        ASCENDSTEP_REQUIRE_TYPE(name, T, __VA_ARGS__);                                                         \
        ASCENDSTEP_TRY_SIMD(Compute<aicore::Op::k##name>(count, dst, src, src));                               \
        aicore::Compute({#name, caller}, aicore::Op::k##name, aicore::Lanes::Count(count), dst, src);          \
    }                                                                                                          \
    template <typename T, bool isSetMask = true>                                                               \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, aicore::Mask mask, int64_t repeats,        \
              const UnaryRepeatParams& params, ASCENDSTEP_CALLER) {                                            \
        ASCENDSTEP_REQUIRE_TYPE(name, T, __VA_ARGS__);                                                         \
        aicore::Compute({#name, caller}, aicore::Op::k##name, aicore::Lanes::Repeat(mask, repeats, isSetMask), \
                        ASCENDSTEP_STRIDED(dst), ASCENDSTEP_STRIDED(src));                                     \
    }

// On the chip, a routine of many instructions. With no count it covers all of its source.
#define ASCENDSTEP_ROUTINE(name, SCALAR, scalarBits, ...)                                                         \
    template <typename T, bool isReuseSource = false>                                                             \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src SCALAR(), const aicore::Scratch& scratch,      \
              uint32_t count, ASCENDSTEP_CALLER) {                                                                \
        static_assert(aicore::Types<__VA_ARGS__>::kHas<T>, "The simulator has " #name " only for " #__VA_ARGS__); \
        aicore::ComputeRoutine({#name, caller}, aicore::Op::k##name, count, dst, src, scratch, scalarBits);       \
    }                                                                                                             \
    template <typename T, bool isReuseSource = false>                                                             \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src SCALAR(), uint32_t count, ASCENDSTEP_CALLER) { \
        name<T>(dst, src SCALAR##_ARGUMENT(), aicore::Scratch{}, count, caller);                                  \
    }                                                                                                             \
    template <typename T, bool isReuseSource = false>                                                             \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src SCALAR(), const aicore::Scratch& scratch = {}, \
              ASCENDSTEP_CALLER) {                                                                                \
        name<T>(dst, src SCALAR##_ARGUMENT(), scratch, src.GetSize(), caller);                                    \
    }

#define ASCENDSTEP_NO_SCALAR()
#define ASCENDSTEP_NO_SCALAR_ARGUMENT()
#define ASCENDSTEP_SCALAR() , const T& scalar
#define ASCENDSTEP_SCALAR_ARGUMENT() , scalar
#define ASCENDSTEP_FORM_ROUTINE(name, ...) ASCENDSTEP_ROUTINE(name, ASCENDSTEP_NO_SCALAR, 0, __VA_ARGS__)
#define ASCENDSTEP_FORM_SCALAR_ROUTINE(name, ...) \
    ASCENDSTEP_ROUTINE(name, ASCENDSTEP_SCALAR, aicore::BitsOf(scalar), __VA_ARGS__)

#define ASCENDSTEP_ONE_TYPE()
#define ASCENDSTEP_TWO_TYPES() , typename U
#define ASCENDSTEP_REQUIRE_WIDENING(name, ...)              \
    ASCENDSTEP_REQUIRE_TYPE(name, T, __VA_ARGS__);          \
    static_assert(aicore::Types<T, half>::template kHas<U>, \
                  "The sources of " #name " are half, or of the result's type")

#define ASCENDSTEP_FORM_BINARY(name, ...) \
    ASCENDSTEP_TWO_SOURCES(name, ASCENDSTEP_ONE_TYPE, T, ASCENDSTEP_REQUIRE_TYPE(name, T, __VA_ARGS__))
#define ASCENDSTEP_FORM_SCALAR(name, ...) \
    ASCENDSTEP_SOURCE_AND_SCALAR(name, ASCENDSTEP_ONE_TYPE, T, ASCENDSTEP_REQUIRE_TYPE(name, T, __VA_ARGS__))
#define ASCENDSTEP_FORM_WIDE_BINARY(name, ...) \
    ASCENDSTEP_TWO_SOURCES(name, ASCENDSTEP_TWO_TYPES, U, ASCENDSTEP_REQUIRE_WIDENING(name, __VA_ARGS__))
#define ASCENDSTEP_FORM_WIDE_SCALAR(name, ...) \
    ASCENDSTEP_SOURCE_AND_SCALAR(name, ASCENDSTEP_TWO_TYPES, U, ASCENDSTEP_REQUIRE_WIDENING(name, __VA_ARGS__))
// 32-bit integers compile, as they do with CANN, and are reported when the call runs.
#define ASCENDSTEP_FORM_BITWISE(name, ...)                                         \
    ASCENDSTEP_TWO_SOURCES(name, ASCENDSTEP_ONE_TYPE, T,                           \
                           if constexpr (!std::is_integral_v<T> || sizeof(T) != 4) \
                               ASCENDSTEP_REQUIRE_TYPE(name, T, __VA_ARGS__))

namespace AscendC {

#define ASCENDSTEP_DECLARE(name, form, formula, ...) ASCENDSTEP_FORM_##form(name, __VA_ARGS__)
ASCENDSTEP_INSTRUCTIONS(ASCENDSTEP_DECLARE)
#undef ASCENDSTEP_DECLARE

}  // namespace AscendC
