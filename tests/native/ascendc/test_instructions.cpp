// What the instructions compute.
#include <cmath>

#include "bench.h"

// Runs `call` on operands a = first and b = second, with the destination d holding 10.
#define CHECK_RESULT(T, first, second, call, expected)     \
    do {                                                   \
        const auto d = k.a.ReinterpretCast<T>();           \
        const auto a = k.b.ReinterpretCast<T>();           \
        const auto b = k.c.ReinterpretCast<T>();           \
        d.SetValue(0, 10);                                 \
        a.SetValue(0, first);                              \
        b.SetValue(0, second);                             \
        PipeBarrier<PIPE_ALL>();                           \
        call;                                              \
        CHECK_EQ(ValueAt(d, 0), static_cast<T>(expected)); \
    } while (false)

template <typename T>
static void CheckFloatInstructions(Bench& k) {
    CHECK_RESULT(T, 3, -4, Add(d, a, b, 1), -1);
    CHECK_RESULT(T, 3, -4, Sub(d, a, b, 1), 7);
    CHECK_RESULT(T, 3, -4, Mul(d, a, b, 1), -12);
    CHECK_RESULT(T, 3, -4, Div(d, a, b, 1), -0.75);
    CHECK_RESULT(T, 3, -4, Max(d, a, b, 1), 3);
    CHECK_RESULT(T, 3, -4, Min(d, a, b, 1), -4);
    CHECK_RESULT(T, 3, -4, AddRelu(d, a, b, 1), 0);
    CHECK_RESULT(T, 3, -4, SubRelu(d, a, b, 1), 7);
    CHECK_RESULT(T, 3, -4, FusedMulAdd(d, a, b, 1), 26);
    CHECK_RESULT(T, -3, 4, FusedMulAddRelu(d, a, b, 1), 0);
    CHECK_RESULT(T, 3, -4, MulAddDst(d, a, b, 1), -2);
    CHECK_RESULT(T, 3, 0, Axpy(d, a, T(2), 1), 16);
    CHECK_RESULT(T, 3, 0, Adds(d, a, T(2), 1), 5);
    CHECK_RESULT(T, 3, 0, Muls(d, a, T(2), 1), 6);
    CHECK_RESULT(T, 3, 0, Maxs(d, a, T(2), 1), 3);
    CHECK_RESULT(T, 3, 0, Mins(d, a, T(2), 1), 2);
    CHECK_RESULT(T, -3, 0, LeakyRelu(d, a, T(0.5), 1), -1.5);
    CHECK_RESULT(T, 3, 0, Power(d, a, T(2), 1), 9);
    CHECK_RESULT(T, 2, 0, Log(d, a, 1), 0.693147181);
    CHECK_RESULT(T, 0, 0, Sigmoid(d, a, 1), 0.5);
    CHECK_RESULT(T, -200, 0, Sigmoid(d, a, 1), 0);
    CHECK_RESULT(T, 1, 0, Tanh(d, a, 1), 0.761594156);
    CHECK_RESULT(T, 1, 0, Erf(d, a, 1), 0.842700793);
    CHECK_RESULT(T, -3, 0, Abs(d, a, 1), 3);
    CHECK_RESULT(T, -3, 0, Relu(d, a, 1), 0);
    CHECK_RESULT(T, 9, 0, Sqrt(d, a, 1), 3);
    CHECK_RESULT(T, 0, 0, Sqrt(d, a, 1), 0);
    CHECK_RESULT(T, 4, 0, Rsqrt(d, a, 1), 0.5);
    CHECK_RESULT(T, 4, 0, Reciprocal(d, a, 1), 0.25);
    CHECK_RESULT(T, 1, 0, Exp(d, a, 1), 2.718281828);
    CHECK_RESULT(T, 2, 0, Ln(d, a, 1), 0.693147181);
}

CLEAN(FloatInstructions) { CheckFloatInstructions<float>(k); }
CLEAN(HalfInstructions) { CheckFloatInstructions<half>(k); }

CLEAN(IntegerInstructions) {
    CHECK_RESULT(int32_t, INT32_MAX, 1, Add(d, a, b, 1), INT32_MIN);
    CHECK_RESULT(int32_t, 0xFFFF, 0xFFFF, Mul(d, a, b, 1), 0xFFFE0001);
    CHECK_RESULT(int16_t, -3, 2, Max(d, a, b, 1), 2);
    CHECK_RESULT(uint16_t, 0b1100, 0b1010, And(d, a, b, 1), 0b1000);
    CHECK_RESULT(uint16_t, 0b1100, 0b1010, Or(d, a, b, 1), 0b1110);
    CHECK_RESULT(uint16_t, 0x00F0, 0, Not(d, a, 1), 0xFF0F);
    CHECK_RESULT(uint32_t, 0x60000001, 0, ShiftLeft(d, a, 1u, 1), 0xC0000002);
    CHECK_RESULT(int32_t, 0x60000001, 0, ShiftLeft(d, a, 1, 1), 0x40000002);
    CHECK_RESULT(uint32_t, 0x80000000, 0, ShiftRight(d, a, 4u, 1), 0x08000000);
    CHECK_RESULT(uint32_t, 0x80000000, 0, ShiftRight(d, a, 32u, 1), 0);
    CHECK_RESULT(int32_t, -16, 0, ShiftRight(d, a, 2, 1), -4);
}

CLEAN(HalvesAccumulateIntoFloat) {
    const auto sum = k.Holding<float>({1});
    const auto big = k.Holding<half>({1024});
    MulAddDst(sum, big, big, 1);
    CHECK_EQ(ValueAt(sum, 0), 1048577.0f);
}

CLEAN(MaxAndMinKeepNan) {
    const auto left = k.Holding<float>({NAN, 1});
    const auto right = k.Holding<float>({1, NAN});
    Max(k.a, left, right, 2);
    Min(k.b, left, right, 2);
    for (uint32_t i = 0; i < 2; ++i) CHECK(std::isnan(ValueAt(k.a, i)) && std::isnan(ValueAt(k.b, i)));
}

CLEAN(ApproximationsAreInexact) {
    k.Load();
    Reciprocal(k.b, k.a, kCount);
    Rsqrt(k.c, k.a, kCount);
    float reciprocal = 0, root = 0;
    for (uint32_t i = 1; i < kCount; ++i) {
        reciprocal = std::max(reciprocal, std::fabs(ValueAt(k.b, i) * i - 1));
        root = std::max(root, std::fabs(ValueAt(k.c, i) * std::sqrt(static_cast<float>(i)) - 1));
    }
    for (const float worst : {reciprocal, root}) CHECK(worst > 1e-3f && worst < 2e-3f);
}

CLEAN(MasksAndStrides) {
    Duplicate(k.b, -1.0f, kCount);
    k.Load();
    // Lanes 0 and 9, into every other block, from a second source whose one block is used over and over.
    uint64_t lanes[] = {1 | 1 << 9, 0};
    Add(k.b, k.a, k.a[8], lanes, 2, {2, 1, 0, 16, 8, 0});
    const float expected[][2] = {{0, 8}, {17, 18}, {128, 72}, {145, 82}, {1, -1}, {9, -1}};
    for (const auto& [index, value] : expected) CHECK_EQ(ValueAt(k.b, index), value);
}

CLEAN(RepeatsAccumulate) {
    Duplicate(k.b, 0.0f, 64);
    k.Load();
    Add(k.b, k.a, k.b, 64, 4, {1, 1, 1, 0, 8, 0});
    CHECK_EQ(ValueAt(k.b, 1), 1.0f + 65 + 129 + 193);
}

CLEAN(MaskRegister) {
    k.Load();
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(100);
    Muls<float, false>(k.a, k.a, 2.0f, MASK_PLACEHOLDER, 1, {});
    SetMaskNorm();
    SetVectorMask<float>(3);
    Adds<float, false>(k.a[128], k.a[128], 0.5f, MASK_PLACEHOLDER, 2, {});
    ResetMask();
    const float expected[][2] = {{99, 198}, {100, 100}, {194, 194.5}, {195, 195}};
    for (const auto& [index, value] : expected) CHECK_EQ(ValueAt(k.a, index), value);
}

CLEAN(CompareAndSelect) {
    const auto bits = k.Buffer<uint8_t>();
    k.Load();
    const std::pair<CMPMODE, int> modes[] = {{CMPMODE::LT, 0x03}, {CMPMODE::GT, 0xF8}, {CMPMODE::EQ, 0x04},
                                             {CMPMODE::LE, 0x07}, {CMPMODE::GE, 0xFC}, {CMPMODE::NE, 0xFB}};
    for (const auto& [mode, expected] : modes) {
        CompareScalar(bits, k.a, 66.0f, mode, 128);
        CHECK_EQ(int{ValueAt(bits, 8)}, expected);
        PipeBarrier<PIPE_ALL>();
    }
    uint64_t lanes[] = {0b1110, 0};
    Select(k.b, bits, k.a, k.a[128], SELMODE::VSEL_TENSOR_TENSOR_MODE, lanes, 2, {});
    CHECK_EQ(ValueAt(k.b, 65), 65.0f);
    CHECK_EQ(ValueAt(k.b, 66), 194.0f);
}

CLEAN(RowsWithGapsAndPadding) {
    DataCopyPad(k.a, k.x[1], DataCopyExtParams{2, 12, 8, 1, 0}, {true, 1, 1, -1.0f});
    const float expected[][2] = {{0, -1}, {1, 1}, {3, 3}, {7, -1}, {16, -1}, {17, 6}};
    for (const auto& [index, value] : expected) CHECK_EQ(ValueAt(k.a, index), value);
    DataCopyPad(k.y, k.a, DataCopyParams{2, 8, 1, 4});
    DataCopy(k.b, k.a, DataCopyParams{2, 1, 1, 0});
    CHECK_EQ(ValueAt(k.b, 9), 6.0f);
    CHECK_EQ(k.y.GetValue(2), 0.0f);
    CHECK_EQ(k.y.GetValue(4), 6.0f);
}

CLEAN(Rearrangements) {
    const auto indices = k.Buffer<int16_t>();
    CreateVecIndex(indices, int16_t{5}, kCount);
    k.Load();
    Transpose(indices, indices);
    Brcb(k.b, k.a[8], 2, {1, 8});
    Gather(k.c, k.a, k.Holding<uint32_t>({40, 0}), 4, 2);
    Copy(k.c[64], k.a[16], 64, 1, {1, 0, 8, 0});
    CHECK_EQ(ValueAt(indices, 2 * 16 + 3), 5 + 3 * 16 + 2);
    CHECK_EQ(ValueAt(k.b, 9 * 8 + 7), 17.0f);
    CHECK_EQ(ValueAt(k.c, 0), 11.0f);
    CHECK_EQ(ValueAt(k.c, 64 + 9), 17.0f);
}

CLEAN(ACounterIsTheLengthOfEachRepeatOfACopy) {
    k.Load();
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(72);
    Copy<float, false>(k.b, k.a, MASK_PLACEHOLDER, 3, {1, 2, 9, 1});
    SetMaskNorm();
    ResetMask();
    for (uint32_t row = 0; row < 3; ++row) {
        for (uint32_t i = 0; i < 72; ++i) CHECK_EQ(ValueAt(k.b, row * 72 + i), row * 8.0f + i / 8 * 16 + i % 8);
    }
}

CLEAN(ReductionsOfParts) {
    k.Load();
    WholeReduceSum(k.b, k.a, 3, 4, 1, 1, 8);
    WholeReduceMax(k.b[8], k.a, 10, 2, 1, 1, 8);
    BlockReduceSum(k.b[16], k.a, 2, 64, 1, 1, 8);
    BlockReduceMin(k.b[32], k.a, 1, 64, 1, 1, 8);
    PairReduceSum(k.c, k.a, 2, 64, 1, 1, 8);
    CHECK_EQ(ValueAt(k.b, 3), 192.0f + 193 + 194);
    CHECK_EQ(ValueAt(k.b, 10), 73.0f);
    CHECK_EQ(ValueAt(k.b.ReinterpretCast<uint32_t>(), 11), 9u);
    CHECK_EQ(ValueAt(k.b, 16 + 9), 8 * 72.0f + 28);
    CHECK_EQ(ValueAt(k.b, 32 + 2), 16.0f);
    CHECK_EQ(ValueAt(k.c, 33), 66.0f + 67);
}

CLEAN(ReductionsOfAll) {
    k.Load();
    ReduceSum(k.b, k.a, k.c, 200);
    ReduceMax(k.b[2], k.a, k.c, 200, true);
    ReduceMin(k.b[4], k.a[8], k.c[64], 200);
    ReduceSum(k.b[5], k.a, k.c[128], 2, 2, 8);
    CHECK_EQ(ValueAt(k.b, 0), 19900.0f);
    CHECK_EQ(ValueAt(k.b, 2), 199.0f);
    CHECK_EQ(ValueAt(k.b.ReinterpretCast<uint32_t>(), 3), 199u);
    CHECK_EQ(ValueAt(k.b, 4), 8.0f);
    CHECK_EQ(ValueAt(k.b, 5), 0.0f + 1 + 64 + 65);
}

TWINS(AccumulatorHoldsTheLastSum, "uninitialised", "GetAccVal") {
    DataCopy(k.a, k.x, 200);
    Sync<HardEvent::MTE2_V>();
    ReduceSum(k.a, k.a, k.a, 200 + faulty);
    CHECK_EQ(GetAccVal<float>(), 19900.0f);
    CHECK_EQ(GetAccVal(), 0x469B7800);
}

CLEAN(GatherMaskWithFixedPatterns) {
    k.Load();
    uint64_t kept = 0;
    GatherMask(k.b, k.a, 5, true, 10, {1, 2, 16, 0}, kept);
    CHECK_EQ(kept, 4u);
    CHECK_EQ(ValueAt(k.b, 1), 6.0f);
    CHECK_EQ(ValueAt(k.b, 2), 130.0f);
    GatherMask(k.a, k.a, 2, false, 0, {1, 4, 8, 0}, kept);
    CHECK_EQ(kept, 128u);
    CHECK_EQ(ValueAt(k.a, 127), 255.0f);
}

TWINS(GatherMaskByAComparison, "uninitialised", "of src1Pattern") {
    const auto bits = k.Buffer<uint32_t>();
    DataCopy(k.a, k.x, 40);
    Sync<HardEvent::MTE2_V>();
    CompareScalar(bits, k.a, 36.5f, CMPMODE::GT, 64);
    PipeBarrier<PIPE_V>();
    uint64_t kept = 0;
    GatherMask(k.b, k.a, bits, true, 40 + faulty, {1, 1, 8, 8}, kept);
    CHECK_EQ(kept, 3u);
    CHECK_EQ(ValueAt(k.b, 0), 37.0f);
}

TWINS(BroadcastOfRowsAndColumns, "misaligned", "second row") {
    const uint32_t width = 8 + faulty;
    const uint32_t matrix[] = {3, width}, row[] = {1, width}, column[] = {3, 1};
    k.Load();
    Broadcast<float, 2, 1>(k.b, k.a, matrix, column);
    PipeBarrier<PIPE_V>();
    BroadCast<float, 2, 0>(k.a, k.a, matrix, row);
    CHECK_EQ(ValueAt(k.b, 21), 2.0f);
    CHECK_EQ(ValueAt(k.a, 21), 5.0f);
}

TWINS(RoutineInPlace, "overlap", "cannot work in place") { Tanh(faulty ? k.a : k.b, k.a); }

TWINS(RoutineOverwritesItsScratch, "uninitialised", "GetValue") {
    const auto scratch = k.Holding<uint8_t>({7});
    faulty ? Sigmoid(k.b, k.a, scratch, 8) : Sigmoid(k.b, k.a, 8);
    CHECK_EQ(int{ValueAt(scratch, 0)}, 7);
}

TWINS(InitOutputIsACopy, "pipe-race", "InitOutput writes them on pipe MTE3") {
    InitOutput(k.y, 9, 3.0f);
    if (!faulty) Sync<HardEvent::MTE3_MTE2>();
    DataCopy(k.a, k.y, 16);
    CHECK_EQ(ValueAt(k.a, 8), 3.0f);
    CHECK_EQ(ValueAt(k.a, 9), 0.0f);
}

CLEAN(SumsAreNotLeftToRight) {
    ReduceSum(k.a, k.Holding<float>({1, 1e8f, -1e8f, 1}), k.c, 4);
    CHECK_EQ(k.a.GetValue(0), 0.0f);
}
