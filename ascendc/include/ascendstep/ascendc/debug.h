// Printing and assertions.
#pragma once

#include <cassert>
#include <cstdio>
#include <initializer_list>

#include "ascendstep/ascendc/kernel.h"
#include "ascendstep/ascendc/tensor.h"

namespace ascendstep::aicore {

// An argument of printf. On the chip its type decides its width, so `%d` prints an int64_t and `%f` a half.
struct Printed {
    enum Kind { kSigned, kUnsigned, kReal, kPointer };

    template <typename T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, bool> = true>
    Printed(T value)
        : kind(std::is_unsigned_v<T> ? kUnsigned : kSigned), bits(static_cast<uint64_t>(value)), bytes(sizeof(T)) {}
    Printed(double value) : kind(kReal), real(value) {}
    Printed(half value) : Printed(static_cast<double>(value)) {}
    Printed(bfloat16_t value) : Printed(AscendC::ToFloat(value)) {}
    Printed(const volatile void* pointer) : kind(kPointer), bits(reinterpret_cast<uintptr_t>(pointer)) {}
    template <typename Tensor>
    Printed(const Element<Tensor>& element) : Printed(static_cast<typename Tensor::PrimType>(element)) {}
    template <int64_t (*read)()>
    Printed(BuiltInVariable<read>) : Printed(read()) {}

    Kind kind;
    uint64_t bits = 0;
    double real = 0;
    size_t bytes = sizeof(uint64_t);
};

int Print(const char* format, std::initializer_list<Printed> arguments);
[[noreturn]] void FailAssertion(const Caller& caller, const char* condition, const char* format = "",
                                std::initializer_list<Printed> arguments = {});

struct Assertion {
    template <typename Condition, typename... Arguments>
    void operator()(const Condition& holds, const char* format = "", Arguments... arguments) const {
        if (!holds) FailAssertion(caller, text, format, {Printed(arguments)...});
    }

    Caller caller;
    const char* text;
};

struct Dump {
    Type type;
    uint32_t elementBytes;
    uint32_t label;
    uint32_t count;
    AscendC::ShapeInfo shape;
};

void PrintTensor(const Site& site, const Local& place, const Dump& dump);
void PrintTensor(const Site& site, const Global& place, const Dump& dump);

}  // namespace ascendstep::aicore

// In a kernel, the global printf is the device's too.
template <typename... Arguments>
int printf(const char* format, Arguments... arguments) {
    return ascendstep::aicore::Print(format, {ascendstep::aicore::Printed(arguments)...});
}

namespace AscendC {

using ::printf;

template <typename... Arguments>
void PRINTF(const char* format, Arguments... arguments) {
    aicore::Print(format, {aicore::Printed(arguments)...});
}

// It orders nothing, so that it cannot hide a race. An element that was never written is shown as `?`.
template <typename T, template <typename> class Tensor>
void DumpTensor(const Tensor<T>& tensor, uint32_t label, uint32_t count, const ShapeInfo& shape = {},
                ASCENDSTEP_CALLER) {
    aicore::PrintTensor({"DumpTensor", caller}, PlaceOf(tensor), {aicore::kTypeOf<T>, sizeof(T), label, count, shape});
}

template <typename T, template <typename> class Tensor>
void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t label, uint32_t offset, uint32_t count, ASCENDSTEP_CALLER) {
    DumpTensor(tensor[offset], label, count, {}, caller);
}

[[noreturn]] void Trap(ASCENDSTEP_CALLER);

}  // namespace AscendC

#define ASCENDSTEP_FIRST_AS_TEXT(first, ...) #first
#define ascendc_assert(...) \
    (::ascendstep::aicore::Assertion{{__FILE__, __LINE__}, ASCENDSTEP_FIRST_AS_TEXT(__VA_ARGS__, )}(__VA_ARGS__))

// As in CANN, it takes a message too.
#undef assert
#define assert(...) ascendc_assert(__VA_ARGS__)

// On the chip these vanish. Here a false one is reported.
#ifndef ASSERT
#define ASSERT(condition) ascendc_assert(condition)
#endif
#define ASCENDC_ASSERT(condition, ...) ASSERT(condition)
#define KERNEL_LOG(...)
