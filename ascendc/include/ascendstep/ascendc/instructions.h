// The elementwise instructions: name, form of call, formula, and the types that Atlas A2 has it for.
// Their templates, their type checks and their arithmetic are all made from this table.
#pragma once

#include <cstdint>

// In a formula, `a` is the first source, `b` the second source or the scalar, and `d` what the destination held.
// Floats are computed in float and then rounded, and integers wrap. A formula serves for one number and for a SIMD
// register, so it calls only what formulas.h has. A routine's formula is only ever given numbers.
// clang-format off
#define ASCENDSTEP_INSTRUCTIONS(X)                                                                       \
    X(Add,             BINARY,         a + b,                  half, float, int16_t, int32_t)            \
    X(Sub,             BINARY,         a - b,                  half, float, int16_t, int32_t)            \
    X(Mul,             BINARY,         a * b,                  half, float, int16_t, int32_t)            \
    X(Div,             BINARY,         a / b,                  half, float)                              \
    X(Max,             BINARY,         Larger(a, b),           half, float, int16_t, int32_t)            \
    X(Min,             BINARY,         Smaller(a, b),          half, float, int16_t, int32_t)            \
    X(And,             BITWISE,        a & b,                  int16_t, uint16_t)                        \
    X(Or,              BITWISE,        a | b,                  int16_t, uint16_t)                        \
    X(AddRelu,         BINARY,         Rectified(a + b),       half, float, int16_t)                     \
    X(SubRelu,         BINARY,         Rectified(a - b),       half, float, int16_t)                     \
    X(FusedMulAdd,     BINARY,         d * a + b,              half, float)                              \
    X(FusedMulAddRelu, BINARY,         Rectified(d * a + b),   half, float)                              \
    X(MulAddDst,       WIDE_BINARY,    a * b + d,              half, float)                              \
    X(Axpy,            WIDE_SCALAR,    a * b + d,              half, float)                              \
    X(Adds,            SCALAR,         a + b,                  half, float, int16_t, int32_t)            \
    X(Muls,            SCALAR,         a * b,                  half, float, int16_t, int32_t)            \
    X(Maxs,            SCALAR,         Larger(a, b),           half, float, int16_t, int32_t)            \
    X(Mins,            SCALAR,         Smaller(a, b),          half, float, int16_t, int32_t)            \
    X(LeakyRelu,       SCALAR,         a < 0 ? a * b : a,      half, float)                              \
    X(ShiftLeft,       SCALAR,         ShiftedLeft<T>(a, b),   int16_t, uint16_t, int32_t, uint32_t)     \
    X(ShiftRight,      SCALAR,         ShiftedRight(a, b),     int16_t, uint16_t, int32_t, uint32_t)     \
    X(Abs,             UNARY,          Magnitude(a),           half, float)                              \
    X(Relu,            UNARY,          Rectified(a),           half, float, int32_t)                     \
    X(Sqrt,            UNARY,          Root(a),                half, float)                              \
    X(Rsqrt,           UNARY,          Rough(1 / Root(a)),     half, float)                              \
    X(Reciprocal,      UNARY,          Rough(1 / a),           half, float)                              \
    X(Exp,             UNARY,          EachLane(expf, a),      half, float)                              \
    X(Ln,              UNARY,          EachLane(logf, a),      half, float)                              \
    X(Not,             UNARY,          ~a,                     int16_t, uint16_t)                        \
    X(Power,           BINARY_ROUTINE, Raised(a, b),           half, float, int32_t)                     \
    X(Fmod,            BINARY_ROUTINE, std::fmod(a, b),        half, float)                              \
    X(Log,             ROUTINE,        std::log(a),            half, float)                              \
    X(Sigmoid,         ROUTINE,        1 / (1 + std::exp(-a)), half, float)                              \
    X(Sign,            ROUTINE,        V(a > 0) - V(a < 0),    half, float)                              \
    X(Sin,             ROUTINE,        std::sin(a),            half, float)                              \
    X(Cos,             ROUTINE,        std::cos(a),            half, float)                              \
    X(Tan,             ROUTINE,        std::tan(a),            half, float)                              \
    X(Asin,            ROUTINE,        std::asin(a),           half, float)                              \
    X(Acos,            ROUTINE,        std::acos(a),           half, float)                              \
    X(Atan,            ROUTINE,        std::atan(a),           half, float)                              \
    X(Sinh,            ROUTINE,        std::sinh(a),           half, float)                              \
    X(Cosh,            ROUTINE,        std::cosh(a),           half, float)                              \
    X(Tanh,            ROUTINE,        std::tanh(a),           half, float)                              \
    X(Asinh,           ROUTINE,        std::asinh(a),          half, float)                              \
    X(Acosh,           ROUTINE,        std::acosh(a),          half, float)                              \
    X(Atanh,           ROUTINE,        std::atanh(a),          half, float)                              \
    X(Erf,             ROUTINE,        std::erf(a),            half, float)                              \
    X(Erfc,            ROUTINE,        std::erfc(a),           half, float)                              \
    X(Lgamma,          ROUTINE,        std::lgamma(a),         half, float)
// clang-format on

namespace ascendstep::aicore {

#define ASCENDSTEP_ENUMERATE(name, ...) k##name,
enum class Op : uint8_t { ASCENDSTEP_INSTRUCTIONS(ASCENDSTEP_ENUMERATE) };
#undef ASCENDSTEP_ENUMERATE

}  // namespace ascendstep::aicore
