// Elementwise instructions. Their templates are made from instructions.h, by one macro for each form of call.
#pragma once

#include "ascendstep/ascendc/instructions.h"
#include "ascendstep/ascendc/lanes.h"

namespace ascendstep::aicore {

void Compute(const Site& site, Op op, const Lanes& lanes, const Operand& dst, const Operand& src, uint64_t scalar = 0);
void Compute(const Site& site, Op op, const Lanes& lanes, const Operand& dst, const Operand& src0, const Operand& src1);
void ComputeRoutine(const Site& site, Op op, uint32_t count, const Operand& dst, const Source& src0, const Source& src1,
                    const Scratch& scratch);

template <typename T>
struct TensorExpression {
    using IsTensorExpression = void;
    using Tensor = AscendC::LocalTensor<T>;

    void AssignTo(const Tensor& dst) const { call(dst, a, b, dst.GetSize(), {"a tensor operator", 0}); }

    void (*call)(const Tensor&, const Tensor&, const Tensor&, int32_t, Caller);
    Tensor a, b;
};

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
    }                                                                                                               \
    template <typename T EXTRA(), typename Void, aicore::ForPointer<Void> = true>                                   \
    Void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,                    \
              const int32_t& count) {                                                                               \
        name(dst, src0, src1, count, aicore::kThroughPointer);                                                      \
    }                                                                                                               \
    template <typename T EXTRA(), bool isSetMask = true, typename Void, aicore::ForPointer<Void> = true>            \
    Void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, uint64_t mask,     \
              uint8_t repeats, const BinaryRepeatParams& params) {                                                  \
        static_assert(isSetMask, "The simulator takes the address only of a call that sets the mask");              \
        name(dst, src0, src1, mask, repeats, params, aicore::kThroughPointer);                                      \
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
    }                                                                                                           \
    template <typename T EXTRA(), bool isSetMask = true, typename Void, aicore::ForPointer<Void> = true>        \
    Void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalar, const int32_t& count) {    \
        static_assert(isSetMask, "The simulator takes the address only of a call that sets the mask");          \
        name(dst, src, scalar, count, aicore::kThroughPointer);                                                 \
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
    }                                                                                                          \
    template <typename T, typename Void, aicore::ForPointer<Void> = true>                                      \
    Void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {                    \
        name(dst, src, count, aicore::kThroughPointer);                                                        \
    }

// On the chip, a routine of many instructions. With no count it covers all of `whole`. INPUTS() declares what lies
// between dst and the scratch, and INPUTS_NAMES() passes it on.
#define ASCENDSTEP_ROUTINE(name, id, INPUTS, whole, ...)                                                     \
    template <typename T, bool isReuseSource = false>                                                        \
    void name(const LocalTensor<T>& dst, INPUTS(), const aicore::Scratch& scratch, uint32_t count,           \
              ASCENDSTEP_CALLER) {                                                                           \
        ASCENDSTEP_EXPECT_TYPE(name, T, __VA_ARGS__);                                                        \
        aicore::ComputeRoutine({#name, caller}, id, count, dst, INPUTS##_SOURCES(), scratch);                \
    }                                                                                                        \
    template <typename T, bool isReuseSource = false>                                                        \
    void name(const LocalTensor<T>& dst, INPUTS(), uint32_t count, ASCENDSTEP_CALLER) {                      \
        name<T>(dst, INPUTS##_NAMES(), aicore::Scratch{}, count, caller);                                    \
    }                                                                                                        \
    template <typename T, bool isReuseSource = false>                                                        \
    void name(const LocalTensor<T>& dst, INPUTS(), const aicore::Scratch& scratch = {}, ASCENDSTEP_CALLER) { \
        name<T>(dst, INPUTS##_NAMES(), scratch, whole.GetSize(), caller);                                    \
    }                                                                                                        \
    template <typename T, bool isReuseSource = false, typename Void, aicore::ForPointer<Void> = true>        \
    Void name(const LocalTensor<T>& dst, INPUTS(), uint32_t count) {                                         \
        name<T>(dst, INPUTS##_NAMES(), count, aicore::kThroughPointer);                                      \
    }

#define ASCENDSTEP_ONE_TENSOR() const LocalTensor<T>& src
#define ASCENDSTEP_ONE_TENSOR_NAMES() src
#define ASCENDSTEP_ONE_TENSOR_SOURCES() \
    src, {}
#define ASCENDSTEP_TWO_TENSORS() const LocalTensor<T>&src, const LocalTensor<T>&src1
#define ASCENDSTEP_TWO_TENSORS_NAMES() src, src1
#define ASCENDSTEP_TWO_TENSORS_SOURCES() src, src1
#define ASCENDSTEP_FORM_ROUTINE(name, ...) \
    ASCENDSTEP_ROUTINE(name, aicore::Op::k##name, ASCENDSTEP_ONE_TENSOR, src, __VA_ARGS__)
#define ASCENDSTEP_FORM_BINARY_ROUTINE(name, ...) \
    ASCENDSTEP_ROUTINE(name, aicore::Op::k##name, ASCENDSTEP_TWO_TENSORS, src, __VA_ARGS__)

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
// Other integers compile, as they do with CANN, and are reported when the call runs.
#define ASCENDSTEP_FORM_BITWISE(name, ...)               \
    ASCENDSTEP_TWO_SOURCES(name, ASCENDSTEP_ONE_TYPE, T, \
                           if constexpr (!std::is_integral_v<T>) ASCENDSTEP_REQUIRE_TYPE(name, T, __VA_ARGS__))

namespace AscendC {

#define ASCENDSTEP_DECLARE(name, form, formula, ...) ASCENDSTEP_FORM_##form(name, __VA_ARGS__)
ASCENDSTEP_INSTRUCTIONS(ASCENDSTEP_DECLARE)
#undef ASCENDSTEP_DECLARE

// `dst = a + b` covers all of dst.
#define ASCENDSTEP_OPERATOR(symbol, name)                                    \
    template <typename T>                                                    \
    auto operator symbol(const LocalTensor<T>& a, const LocalTensor<T>& b) { \
        return aicore::TensorExpression<T>{name<T>, a, b};                   \
    }
ASCENDSTEP_OPERATOR(+, Add)
ASCENDSTEP_OPERATOR(-, Sub)
ASCENDSTEP_OPERATOR(*, Mul)
ASCENDSTEP_OPERATOR(/, Div)
ASCENDSTEP_OPERATOR(&, And)
ASCENDSTEP_OPERATOR(|, Or)
#undef ASCENDSTEP_OPERATOR

}  // namespace AscendC
