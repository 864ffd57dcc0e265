// Library routines, sorting, transposes and static tensors, against plain loops in double precision.
#include <algorithm>
#include <cmath>
#include <vector>

#include "bench.h"

namespace {

template <typename T = float, typename Value>
LocalTensor<T> Filled(Bench& k, uint32_t count, Value value) {
    const LocalTensor<T> tensor = k.Buffer<T>(count);
    for (uint32_t i = 0; i < count; ++i) tensor.SetValue(i, value(i));
    PipeBarrier<PIPE_ALL>();
    return tensor;
}

template <typename T, typename Expected>
void CheckClose(const LocalTensor<T>& tensor, uint32_t count, Expected expected) {
    const double tolerance = sizeof(T) == 2 ? 1e-3 : 2e-6;
    for (uint32_t i = 0; i < count; ++i) {
        const double wanted = expected(i), error = std::abs(ValueAt(tensor, i) - wanted);
        if (!(error <= tolerance * std::max(1.0, std::abs(wanted))))
            CHECK_EQ(static_cast<double>(ValueAt(tensor, i)), wanted);
    }
    PipeBarrier<PIPE_ALL>();
}

// Eighths from -4.5 to 4.5, in no order. A half holds them exactly.
double Sample(uint32_t i) { return (static_cast<int>(i * 29 % 73) - 36) / 8.0; }
double Logistic(double x) { return 1 / (1 + std::exp(-x)); }
double GeluOf(double x) { return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))); }

template <typename T>
void CheckElementwise(Bench& k) {
    constexpr uint32_t n = 73;
    const auto other = [](uint32_t i) { return (i % 7 + 1) / 8.0; };
    const LocalTensor<T> x = Filled<T>(k, n, Sample), y = Filled<T>(k, n, other), z = k.Buffer<T>(n);
#define CHECK_CALL(call, formula)                                  \
    call;                                                          \
    CheckClose(z, n, [&](uint32_t i) {                             \
        [[maybe_unused]] const double a = Sample(i), b = other(i); \
        return formula;                                            \
    })
    CHECK_CALL(Floor(z, x, n), std::floor(a));
    CHECK_CALL(Ceil(z, x, n), std::ceil(a));
    CHECK_CALL(Round(z, x, n), std::nearbyint(a));
    CHECK_CALL(Trunc(z, x, n), std::trunc(a));
    CHECK_CALL(Frac(z, x, n), a - std::trunc(a));
    CHECK_CALL(Sign(z, x, n), a == 0 ? 0 : a / std::abs(a));
    CHECK_CALL(Sin(z, x, n), std::sin(a));
    CHECK_CALL(Acos(z, y, n), std::acos(b));
    CHECK_CALL(Log2(z, y, n), std::log2(b));
    CHECK_CALL(Log10(z, y, n), std::log10(b));
    CHECK_CALL((Exp<T, 10>(z, x, n)), std::exp(a));
    CHECK_CALL(Fmod(z, x, y, n), a - std::trunc(a / b) * b);
    CHECK_CALL(Power(z, y, x, n), std::pow(b, a));
    CHECK_CALL(Power(z, x, T(3), n), a * a * a);
    CHECK_CALL(Power(z, T(2), x, n), std::exp2(a));
    CHECK_CALL(ClampMin(z, x, T(1), n), std::max(a, 1.0));
    CHECK_CALL(ClampMax(z, x, T(1), n), std::min(a, 1.0));
    CHECK_CALL(Gelu(z, x, n), GeluOf(a));
    CHECK_CALL(FasterGelu(z, x, n), a * Logistic(1.702 * a));
    CHECK_CALL(Silu(z, x, n), a * Logistic(a));
    CHECK_CALL(Swish(z, x, n, T(2)), a * Logistic(2 * a));
    CHECK_CALL(SwiGLU(z, y, x, 2.0f, n), b * a * Logistic(2 * a));
    CHECK_CALL(GeGLU(z, y, x, n), b * GeluOf(a));
    CHECK_CALL((Adds(z, y, T(0), n), PipeBarrier<PIPE_V>(), Axpy(z, x, T(2), k.Buffer<uint8_t>(), n)), 2 * a + b);
#undef CHECK_CALL
}

// Three rows of 70 elements, each padded to 80 with a value that would spoil any result.
constexpr uint32_t kRows = 3, kPitch = 80, kColumns = 70;

double Cell(uint32_t i) { return i % kPitch < kColumns ? Sample(i) : 9; }

template <typename Term>
double RowSum(uint32_t row, Term term) {
    double sum = 0;
    for (uint32_t i = row * kPitch; i < row * kPitch + kColumns; ++i) sum += term(i);
    return sum;
}

double RowMax(uint32_t row) {
    double most = -INFINITY;
    RowSum(row, [&](uint32_t i) { return most = std::max(most, Cell(i)); });
    return most;
}

template <typename T>
void CheckRowRoutines(Bench& k) {
    constexpr uint32_t n = kRows * kPitch, perBlock = 32 / sizeof(T);
    const LocalTensor<T> x = Filled<T>(k, n, Cell), z = k.Buffer<T>(n), sums = k.Buffer<T>(), maxima = k.Buffer<T>();
    Sum(z, x, {kRows, kPitch, kColumns});
    CheckClose(z, kRows, [](uint32_t row) { return RowSum(row, Cell); });
    Mean<T, float>(z, x, {kRows, kPitch, kColumns});
    CheckClose(z, kRows, [](uint32_t row) { return RowSum(row, Cell) / kColumns; });

    const uint32_t shape[] = {kRows, kPitch - 3};
    ReduceMin<T, Pattern::Reduce::RA>(z, x, shape, true);
    CheckClose(z, shape[1], [](uint32_t i) { return std::min({Cell(i), Cell(i + kPitch), Cell(i + 2 * kPitch)}); });
    ReduceMax<T, Pattern::Reduce::AR>(z, x, shape, true);
    CheckClose(z, kRows, [](uint32_t) { return 9.0; });

    CumSum(z, sums, x, CumSumInfo{kRows, kPitch});
    const auto upTo = [](uint32_t i) { return RowSum(i / kPitch, [&](uint32_t j) { return j <= i ? Cell(j) : 0; }); };
    CheckClose(z[kPitch], kColumns, [&](uint32_t i) { return upTo(kPitch + i); });
    CheckClose(sums, kColumns, [&](uint32_t i) { return upTo(2 * kPitch + i); });

    const SoftMaxShapeInfo info{kRows, kPitch, kRows, kColumns};
    const auto term = [](uint32_t i) { return std::exp(Cell(i) - RowMax(i / kPitch)); };
    SoftMax(z, sums, maxima, x, SoftMaxTiling{}, info);
    CheckClose(z, n, [&](uint32_t i) { return term(i) / RowSum(i / kPitch, term); });
    CheckClose(sums, kRows * perBlock, [&](uint32_t i) { return RowSum(i / perBlock, term); });
    CheckClose(maxima, kRows * perBlock, [&](uint32_t i) { return RowMax(i / perBlock); });
    LogSoftMax(z, sums, maxima, x, k.Buffer<uint8_t>(), LogSoftMaxTiling{}, info);
    CheckClose(z, n, [&](uint32_t i) { return std::log10(term(i) / RowSum(i / kPitch, term)); });

    const auto grad = [](uint32_t i) { return i % 5 / 4.0; };
    const auto dot = [&](uint32_t row) { return RowSum(row, [&](uint32_t i) { return grad(i) * Cell(i); }); };
    const LocalTensor<T> g = Filled<T>(k, n, grad);
    SoftmaxGrad(z, g, x, SoftMaxTiling{}, false, info);
    CheckClose(z, n, [&](uint32_t i) { return (grad(i) - dot(i / kPitch)) * Cell(i); });
    SoftmaxGradFront(z, g, x, SoftMaxTiling{}, info);
    CheckClose(z, kRows * perBlock, [&](uint32_t i) { return dot(i / perBlock); });
}

// Five groups leave one run over in the first pass of merging.
template <typename T>
void CheckSort(Bench& k) {
    constexpr uint32_t groups = 5, n = 32 * groups;
    const LocalTensor<T> scores = Filled<T>(k, n, Sample), records = k.Buffer<T>(GetSortLen<T>(n));
    const LocalTensor<uint32_t> indices = Filled<uint32_t>(k, n, [](uint32_t i) { return i; });
    Sort<T, true>(records, scores, indices, k.Buffer<T>(GetSortLen<T>(n)), groups);
    PipeBarrier<PIPE_V>();
    Extract(scores, indices, records, groups);
    std::vector<uint32_t> order(n);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [](uint32_t a, uint32_t b) { return Sample(a) > Sample(b); });
    CheckClose(scores, n, [&](uint32_t i) { return Sample(order[i]); });
    for (uint32_t i = 0; i < n; ++i) CHECK_EQ(ValueAt(indices, i), order[i]);
}

template <void (*call)(const LocalTensor<float>&, const LocalTensor<float>&, const LocalTensor<float>&, const int32_t&)>
void CallBinary(Bench& k) {
    call(k.b, k.a, k.a, kCount);
}

}  // namespace

CLEAN(ElementwiseRoutines) {
    CheckElementwise<float>(k);
    CheckElementwise<half>(k);
}

CLEAN(IntegerRoutines) {
    const LocalTensor<int32_t> powers = k.Buffer<int32_t>();
    Power(powers, k.Holding<int32_t>({3, -2, 5, -1}), k.Holding<int32_t>({19, 3, -1, -3}), 4);
    const int32_t expected[] = {1162261467, -8, 0, -1};
    for (int i = 0; i < 4; ++i) CHECK_EQ(ValueAt(powers, i), expected[i]);
    const LocalTensor<uint16_t> bits = k.Buffer<uint16_t>();
    Xor(bits, k.Holding<uint16_t>({0xF0F0}), k.Holding<uint16_t>({0xFF00}), 1);
    CHECK_EQ(ValueAt(bits, 0), 0x0FF0);
    ArithProgression(powers, 1 << 25, 3, 203);
    for (int i = 0; i < 203; ++i) CHECK_EQ(ValueAt(powers, i), (1 << 25) + 3 * i);
}

CLEAN(RowRoutines) {
    CheckRowRoutines<float>(k);
    CheckRowRoutines<half>(k);
}

CLEAN(SumOfThreeLevels) {
    constexpr uint32_t n = 64 * 64 + 8;
    const LocalTensor<float> ones = k.Buffer(n);
    Duplicate(ones, 1.0f, n);
    PipeBarrier<PIPE_V>();
    Sum(k.a, ones, {1, n, n - 3});
    CHECK_EQ(ValueAt(k.a, 0), n - 3.0f);
}

TWINS(RoutineRacesWithItsInput, "pipe-race", "Gelu reads") {
    Duplicate(k.a, 1.0f, kCount);
    if (!faulty) PipeBarrier<PIPE_V>();
    Gelu(k.b, k.a, kCount);
}

TWINS(RoutineKeepsItsScratchToTheEnd, "pipe-race", "V_MTE2") {
    k.Load();
    Floor(k.b, k.a, k.c.ReinterpretCast<uint8_t>(), kCount);
    if (!faulty) Sync<HardEvent::V_MTE2>();
    DataCopy(k.c, k.x, kCount);
}

TWINS(SumOfUnwrittenPadding, "uninitialised", "GetValue") {
    Sum(k.b, k.Holding({1.0f, 2.0f}), {1, 8, faulty ? 3u : 2u});
    ValueAt(k.b, 0);
}

CLEAN(FullSort) {
    CheckSort<float>(k);
    CheckSort<half>(k);
}

CLEAN(MergeStopsAtTheFirstEnd) {
    const LocalTensor<float> first = k.Holding<float>({9, 0, 5, 0, 1, 0}), second = k.Holding<float>({7, 0, 4, 0});
    const uint16_t lengths[] = {3, 2, 0, 0};
    uint32_t merged[4];
    MrgSort<float, true>(k.a, {first, second, first, first}, lengths, merged, 0b11, 1);
    CHECK_EQ(merged[0] * 10 + merged[1], 22u);
    CHECK_EQ(ValueAt(k.a, 6), 4.0f);
}

// A matrix of 16 x 16 floats takes two repeats, and each column of a repeat fills two blocks.
CLEAN(TransDataTo5HDOfFloats) {
    k.Load();
    uint64_t from[16], to[16];
    for (int i = 0; i < 16; ++i) from[i] = k.a[16 * i].GetPhyAddr(), to[i] = k.b[8 * i].GetPhyAddr();
    TransDataTo5HD<float>(to, from, {false, false, 2, 16, 1});
    CheckClose(k.b, kCount, [](uint32_t i) { return i % 16 * 16 + i / 16; });
}

TWINS(TransDataTo5HDOfBytes, "uninitialised", "GetValue") {
    const LocalTensor<uint8_t> x = Filled<uint8_t>(k, 512, [](uint32_t i) { return i % 251; }),
                               z = k.Buffer<uint8_t>(544);
    LocalTensor<uint8_t> from[16], to[16];
    for (int i = 0; i < 16; ++i) from[i] = x[32 * i], to[i] = z[32 * i];
    // A lone repeat starts one stride in.
    TransDataTo5HD(to, from, {false, true, 1, 1, 0});
    CHECK_EQ(+ValueAt(z, 32 + 32 * 2 + (faulty ? 16 : 5)), (32 * 5 + 16 + 2) % 251);
}

TWINS(StaticTensorsKeepTheirBounds, "out-of-bounds", "of a UB buffer of 64 bytes") {
    LocalMemAllocator<Hardware::UB> allocator;
    const LocalTensor<float> first = allocator.Alloc<float, 9>(), second = allocator.Alloc<float>(8);
    CHECK_EQ(second.GetPhyAddr() - first.GetPhyAddr(), 64u);
    Duplicate(first, 1.0f, faulty ? 17 : 16);
}

TWINS(StaticTensorsThatOverlapRace, "pipe-race", "MTE2_V") {
    DataCopy(LocalTensor<float>(TPosition::VECIN, 0, 16), k.x, 16);
    Duplicate(LocalTensor<float>(TPosition::VECCALC, faulty ? 32 : 64, 8), 1.0f, 8);
}

TWINS(CallThroughAPointer, "pipe-race", "a function pointer: Mul reads") {
    DataCopy(k.a, k.x, kCount);
    if (!faulty) Sync<HardEvent::MTE2_V>();
    CallBinary<Mul>(k);
    CheckClose(k.b, 8, [](uint32_t i) { return i * i; });
    void (*const routine)(const LocalTensor<float>&, const LocalTensor<float>&, uint32_t) = Cos<float, false>;
    routine(k.b, k.a, 8);
    CHECK_EQ(ValueAt(k.b, 0), 1.0f);
}

TWINS(ScalarCastOfBfloat16, "wrong-on-chip", "GetValue is followed by a scalar cast") {
    const LocalTensor<bfloat16_t> x = k.Holding<bfloat16_t>({1.5f});
    CHECK_EQ(faulty ? static_cast<float>(x.GetValue(0)) : ToFloat(x.GetValue(0)), 1.5f);
}

TWINS(CastThatTheChipLacks, "wrong-on-chip", "does not exist between these types") {
    if (faulty) Cast(k.a, k.b.ReinterpretCast<uint32_t>(), RoundMode::CAST_RINT, 8);
}

TWINS(CompareThatTheChipLacks, "wrong-on-chip", "only for half, float, int32_t") {
    const LocalTensor<uint32_t> words = k.a.ReinterpretCast<uint32_t>();
    if (faulty) Compare(k.b.ReinterpretCast<uint8_t>(), words, words, CMPMODE::EQ, 64);
}

TWINS(AssertionWithAMessage, "misuse", "!faulty is false: 2.5 of 5000000000") {
    ascendc_assert(!faulty, "%.1f of %d\n", half(2.5f), int64_t{5000000000});
}

CLEAN(AtomicCopyOfBfloat16) {
    const LocalTensor<bfloat16_t> x = k.Buffer<bfloat16_t>();
    Duplicate(x, bfloat16_t(1.5f), 16);
    Sync<HardEvent::V_MTE3>();
    const GlobalTensor<bfloat16_t> y = GlobalAt<bfloat16_t>(k.y.GetPhyAddr(0));
    SetAtomicAdd<bfloat16_t>();
    DataCopy(y, x, 16);
    DataCopy(y, x, 16);
    SetAtomicNone();
    CHECK_EQ(ToFloat(*y.GetPhyAddr(15)), 3.0f);
}
