// Calls that compile for the chip, and there silently do something else.
#include "bench.h"
#include "kernel_operator_list_tensor_intf.h"

TWINS(CastToBfloat16WithoutRounding, "wrong-on-chip", "CAST_NONE writes nothing") {
    Cast(k.b.ReinterpretCast<bfloat16_t>(), k.a, faulty ? RoundMode::CAST_NONE : RoundMode::CAST_RINT, 8);
}

TWINS(WideningWithRounding, "wrong-on-chip", "fix: use CAST_NONE") {
    Cast(k.b, k.a.ReinterpretCast<half>(), faulty ? RoundMode::CAST_RINT : RoundMode::CAST_NONE, 8);
}

TWINS(CastToHalfWithNoScale, "wrong-on-chip", "SetDeqScale") {
    if (!faulty) SetDeqScale(half(0.5f));
    const auto halves = k.a.ReinterpretCast<half>();
    Cast(halves, k.Holding<int32_t>({100000}), RoundMode::CAST_NONE, 1);
    CHECK_EQ(ValueAt(halves, 0), 49984.0f);
}

TWINS(AndOf32Bits, "wrong-on-chip", "half of the elements") {
    const auto words = k.a.ReinterpretCast<uint32_t>();
    const auto halves = k.a.ReinterpretCast<uint16_t>();
    faulty ? And(words, words, words, 8) : And(halves, halves, halves, 16);
}

TWINS(OrOf32Bits, "wrong-on-chip", "half of the elements") {
    const auto words = k.a.ReinterpretCast<int32_t>();
    const auto halves = k.a.ReinterpretCast<int16_t>();
    faulty ? Or(words, words, words, 8) : Or(halves, halves, halves, 16);
}

TWINS(OrderedComparisonOfIntegers, "wrong-on-chip", "tests for equality") {
    const auto words = k.a.ReinterpretCast<int32_t>();
    Compare(k.b.ReinterpretCast<uint8_t>(), words, words, faulty ? CMPMODE::LT : CMPMODE::EQ, 64);
}

TWINS(ComparisonOfAPartRepeat, "wrong-on-chip", "drops the last 36") {
    CompareScalar(k.b.ReinterpretCast<uint8_t>(), k.a, 0.0f, CMPMODE::LT, faulty ? 100 : 128);
}

TWINS(SelectReusesItsBits, "wrong-on-chip", "first 64 bits over and over") {
    const SELMODE mode = faulty ? SELMODE::VSEL_CMPMASK_SPR : SELMODE::VSEL_TENSOR_TENSOR_MODE;
    Select(k.a, k.b.ReinterpretCast<uint8_t>(), k.a, k.c, mode, 128);
}

TWINS(SelectModeOfTheOtherForm, "wrong-on-chip", "use VSEL_TENSOR_SCALAR_MODE") {
    const SELMODE mode = faulty ? SELMODE::VSEL_TENSOR_TENSOR_MODE : SELMODE::VSEL_TENSOR_SCALAR_MODE;
    Select(k.a, k.b.ReinterpretCast<uint8_t>(), k.a, 0.0f, mode, 128);
}

TWINS(IndicesBeyondFloat, "wrong-on-chip", "2^24") {
    CreateVecIndex(k.a.ReinterpretCast<int32_t>(), faulty ? 1 << 24 : 1 << 23, 64);
}

TWINS(ShiftBeyondTheWidth, "limit", "shift 33") {
    const auto words = k.a.ReinterpretCast<uint32_t>();
    ShiftLeft(words, words, 32u + faulty, 8);
}

// Tensors of rank 1, 2 and 0, each of whose records states a count of 1.
static uint64_t mixedList[] = {56, uint64_t{1} << 32 | 1, 5, uint64_t{1} << 32 | 2, 3, 4, uint64_t{1} << 32, 16, 32,
                               48};

TWINS(ShapesOfMixedRanks, "wrong-on-chip", "first one's rank") {
    uint64_t shape[2];
    TensorDesc<float> tensor;
    tensor.SetShapeAddr(shape);
    ListTensorDesc(mixedList).GetDesc(tensor, faulty);
}

TWINS(SizeOfAListThatDoesNotStateIt, "wrong-on-chip", "gives 1 for this list of 3") {
    ListTensorDesc list(mixedList);
    if (faulty) list.GetSize();
    CHECK_EQ(reinterpret_cast<uintptr_t>(list.GetDataPtr<float>(2)), 48u);
}
