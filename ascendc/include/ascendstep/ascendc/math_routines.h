// Elementwise library routines that are made of instructions.
#pragma once

#include "ascendstep/ascendc/elementwise.h"

namespace ascendstep::aicore {

enum class Recipe {
    kFloor,
    kCeil,
    kRound,
    kTrunc,
    kFrac,
    kLog2,
    kLog10,
    kExp,
    kClampMin,
    kClampMax,
    kXor,
    kGelu,
    kFasterGelu,
    kSilu,
    kSwish,
    kSwiGLU,
    kGeGLU
};

// `factor` is the beta of Swish and SwiGLU, or a clamp's bound.
void ComputeRoutine(const Site& site, Recipe recipe, uint32_t count, const Operand& dst, const Source& src0,
                    const Source& src1, const Scratch& scratch, float factor = 1);
void MultiplyAndAdd(const Site& site, uint32_t count, const Operand& dst, const Operand& src, float scalar,
                    const Scratch& scratch);
void FillWithProgression(const Site& site, const Operand& dst, double first, double step, int32_t count);

}  // namespace ascendstep::aicore

#define ASCENDSTEP_RECIPE(name) \
    ASCENDSTEP_ROUTINE(name, aicore::Recipe::k##name, ASCENDSTEP_ONE_TENSOR, src, half, float)

#define ASCENDSTEP_TENSOR_AND_SCALAR() const LocalTensor<T>&src, const T &scalar
#define ASCENDSTEP_TENSOR_AND_SCALAR_NAMES() src, scalar
#define ASCENDSTEP_TENSOR_AND_SCALAR_SOURCES() src, aicore::Source(aicore::BitsOf(scalar))
#define ASCENDSTEP_SCALAR_AND_TENSOR() const T &scalar, const LocalTensor<T>&src
#define ASCENDSTEP_SCALAR_AND_TENSOR_NAMES() scalar, src
#define ASCENDSTEP_SCALAR_AND_TENSOR_SOURCES() aicore::Source(aicore::BitsOf(scalar)), src

#define ASCENDSTEP_CLAMP(name)                                                                                    \
    template <typename T, bool isReuseSource = false>                                                             \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const aicore::Scratch& scratch, T bound,      \
              uint32_t count, ASCENDSTEP_CALLER) {                                                                \
        ASCENDSTEP_EXPECT_TYPE(name, T, half, float);                                                             \
        aicore::ComputeRoutine({#name, caller}, aicore::Recipe::k##name, count, dst, src, {}, scratch, bound);    \
    }                                                                                                             \
    template <typename T, bool isReuseSource = false>                                                             \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, T bound, uint32_t count, ASCENDSTEP_CALLER) { \
        name(dst, src, {}, bound, count, caller);                                                                 \
    }

// Their template arguments choose a precision on the chip. Here they are always computed in float.
#define ASCENDSTEP_TUNABLE(name, ...)                                                                               \
    template <typename T, __VA_ARGS__>                                                                              \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const aicore::Scratch& scratch, uint32_t count, \
              ASCENDSTEP_CALLER) {                                                                                  \
        ASCENDSTEP_EXPECT_TYPE(name, T, half, float);                                                               \
        aicore::ComputeRoutine({#name, caller}, aicore::Recipe::k##name, count, dst, src, {}, scratch);             \
    }                                                                                                               \
    template <typename T, __VA_ARGS__>                                                                              \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, ASCENDSTEP_CALLER) {            \
        ASCENDSTEP_EXPECT_TYPE(name, T, half, float);                                                               \
        aicore::ComputeRoutine({#name, caller}, aicore::Recipe::k##name, count, dst, src, {}, {});                  \
    }

#define ASCENDSTEP_PROGRESSION(name)                                                                             \
    template <typename T>                                                                                        \
    void name(const LocalTensor<T>& dst, T first, T step, int32_t count, ASCENDSTEP_CALLER) {                    \
        ASCENDSTEP_EXPECT_TYPE(name, T, half, float, int16_t, int32_t);                                          \
        aicore::FillWithProgression({#name, caller}, dst, static_cast<double>(first), static_cast<double>(step), \
                                    count);                                                                      \
    }

namespace AscendC {

ASCENDSTEP_RECIPE(Floor)
ASCENDSTEP_RECIPE(Ceil)
ASCENDSTEP_RECIPE(Round)
ASCENDSTEP_RECIPE(Trunc)
ASCENDSTEP_RECIPE(Frac)
ASCENDSTEP_RECIPE(Log2)
ASCENDSTEP_RECIPE(Log10)
ASCENDSTEP_RECIPE(Silu)
ASCENDSTEP_ROUTINE(Xor, aicore::Recipe::kXor, ASCENDSTEP_TWO_TENSORS, src, int16_t, uint16_t)
ASCENDSTEP_ROUTINE(GeGLU, aicore::Recipe::kGeGLU, ASCENDSTEP_TWO_TENSORS, src, half, float)
ASCENDSTEP_ROUTINE(Power, aicore::Op::kPower, ASCENDSTEP_TENSOR_AND_SCALAR, src, half, float, int32_t)
ASCENDSTEP_ROUTINE(Power, aicore::Op::kPower, ASCENDSTEP_SCALAR_AND_TENSOR, src, half, float, int32_t)
ASCENDSTEP_CLAMP(ClampMin)
ASCENDSTEP_CLAMP(ClampMax)
ASCENDSTEP_TUNABLE(Exp, uint8_t taylorTerms, bool isReuseSource = false)
ASCENDSTEP_TUNABLE(Gelu, bool highPrecision = false, bool highPerformance = false)
ASCENDSTEP_TUNABLE(FasterGelu, bool highPrecision = false, bool highPerformance = false)
ASCENDSTEP_PROGRESSION(ArithProgression)
ASCENDSTEP_PROGRESSION(Arange)

template <typename T, bool isReuseSource = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, T beta, ASCENDSTEP_CALLER) {
    ASCENDSTEP_EXPECT_TYPE(Swish, T, half, float);
    aicore::ComputeRoutine({"Swish", caller}, aicore::Recipe::kSwish, count, dst, src, {}, {}, beta);
}

template <typename T, bool isReuseSource = false>
void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, float beta,
            const aicore::Scratch& scratch, uint32_t count, ASCENDSTEP_CALLER) {
    ASCENDSTEP_EXPECT_TYPE(SwiGLU, T, half, float);
    aicore::ComputeRoutine({"SwiGLU", caller}, aicore::Recipe::kSwiGLU, count, dst, src0, src1, scratch, beta);
}

template <typename T, bool isReuseSource = false>
void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, float beta,
            uint32_t count, ASCENDSTEP_CALLER) {
    SwiGLU(dst, src0, src1, beta, {}, count, caller);
}

template <typename T, bool isReuseSource = false>
void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, float beta,
            const aicore::Scratch& scratch = {}, ASCENDSTEP_CALLER) {
    SwiGLU(dst, src0, src1, beta, scratch, src0.GetSize(), caller);
}

// With scratch it is a routine, which multiplies and adds in float.
template <typename T, typename U, bool isReuseSource = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, U scalar, const aicore::Scratch& scratch,
          uint32_t count, ASCENDSTEP_CALLER) {
    ASCENDSTEP_REQUIRE_WIDENING(Axpy, half, float);
    aicore::MultiplyAndAdd({"Axpy", caller}, count, dst, src, scalar, scratch);
}

}  // namespace AscendC

#undef ASCENDSTEP_RECIPE
#undef ASCENDSTEP_CLAMP
#undef ASCENDSTEP_TUNABLE
#undef ASCENDSTEP_PROGRESSION
