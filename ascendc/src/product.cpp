#include "product.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "blas.h"

namespace ascendstep::aicore {
namespace {

Matrix Stored(const MatmulOperand& operand, int64_t rows, int64_t columns, int64_t pitch, int64_t transposedPitch) {
    if (operand.isTransposed) return {operand.place, operand.type, columns, rows, transposedPitch};
    return {operand.place, operand.type, rows, columns, pitch};
}

void ConvertRow(uint8_t* dst, Type to, const uint8_t* src, Type from, size_t count) {
    if (from == to) {
        std::memcpy(dst, src, count * SizeOf(to));
    } else {
        FindCast(from, to)({dst, {src}, 0, count, static_cast<uint8_t>(AscendC::RoundMode::CAST_RINT)});
    }
}

// HF32 keeps at least 10 of a float's 23 fraction bits.
float RoundedToHf32(float value, bool tiesAway) {
    constexpr uint32_t kDropped = (1u << 13) - 1;
    const auto bits = BitCast<uint32_t>(value);
    const uint32_t tie = tiesAway ? 1 : bits >> 13 & 1;
    return value != value ? value : BitCast<float>((bits + kDropped / 2 + tie) & ~kDropped);
}

// Each thread keeps its buffers from one product to the next.
enum ScratchSlot { kScratchA, kScratchB, kScratchC, kScratchBias, kScratchRow, kScratches };

Matrix DenseFloats(ScratchSlot scratch, int64_t rows, int64_t columns) {
    thread_local std::vector<float> buffers[kScratches];
    std::vector<float>& buffer = buffers[scratch];
    buffer.resize(std::max<size_t>(buffer.size(), rows * columns));
    return {{reinterpret_cast<uintptr_t>(buffer.data())}, Type::kFloat, rows, columns, columns};
}

float* FloatsOf(const Matrix& matrix) { return reinterpret_cast<float*>(matrix.place.address); }

Matrix Widened(const Matrix& matrix, ScratchSlot scratch) {
    const Matrix wide = DenseFloats(scratch, matrix.rows, matrix.columns);
    for (int64_t row = 0; row < matrix.rows; ++row) {
        ConvertRow(wide.Row(row), Type::kFloat, matrix.Row(row), matrix.type, matrix.columns);
    }
    return wide;
}

Matrix AsFactor(const MatmulObject& object, const Matrix& matrix, ScratchSlot scratch) {
    if (matrix.type != Type::kFloat) return Widened(matrix, scratch);
    if (!object.usesHf32) return matrix;
    const Matrix rounded = Widened(matrix, scratch);
    float* const values = FloatsOf(rounded);
    for (int64_t i = 0; i < matrix.rows * matrix.columns; ++i) {
        values[i] = RoundedToHf32(values[i], object.roundsTiesAway);
    }
    return rounded;
}

bool AreTheSame(const Matrix& a, const Matrix& b) {
    return a.Row(0) == b.Row(0) && a.type == b.type && a.rows == b.rows && a.columns == b.columns && a.pitch == b.pitch;
}

}  // namespace

Product::Product(const MatmulObject& of, uint8_t atomic)
    : object(of),
      a(Stored(of.a, of.m, of.k, of.orgKa, of.orgM)),
      b(Stored(of.b, of.k, of.n, of.orgN, of.orgKb)),
      c(Stored(of.c, of.m, of.n, of.orgKc ? of.orgKc : of.orgN, 0)) {
    if (of.pending & kSetsBias) bias = Stored(of.bias, 1, of.n, of.n, 0);
    if (atomic) combine = atomic == 1 ? Op::kAdd : atomic == 2 ? Op::kMax : Op::kMin;
}

void Product::Compute() const {
    const Matrix left = AsFactor(object, a, kScratchA);
    // BLAS knows a symmetric product by its factors' one address.
    const Matrix right = AreTheSame(a, b) ? left : AsFactor(object, b, kScratchB);
    const bool isDirect = c.type == Type::kFloat && !combine && !bias;
    const Matrix sums = isDirect ? c : DenseFloats(kScratchC, c.rows, c.columns);
    ascendstepSgemm(object.a.isTransposed, object.b.isTransposed, object.m, object.n, object.k, FloatsOf(left),
                    left.pitch, FloatsOf(right), right.pitch, FloatsOf(sums), sums.pitch);
    if (isDirect) return;

    const size_t count = c.columns;
    const uint8_t* const addends = bias ? Widened(*bias, kScratchBias).Row(0) : nullptr;
    const Loop add = FindFormula(Op::kAdd, Type::kFloat, Type::kFloat).loop;
    uint8_t* const narrowed = DenseFloats(kScratchRow, 1, count).Row(0);
    for (int64_t row = 0; row < c.rows; ++row) {
        uint8_t* values = sums.Row(row);
        if (bias) add({values, {values, addends}, 0, count});
        if (!combine) {
            ConvertRow(c.Row(row), c.type, values, Type::kFloat, count);
            continue;
        }
        if (c.type != Type::kFloat) {
            ConvertRow(narrowed, c.type, values, Type::kFloat, count);
            values = narrowed;
        }
        CombineAtomically(*combine, c.type, c.Row(row), values, count);
    }
}

void CombineAtomically(Op op, Type type, uint8_t* global, const uint8_t* values, size_t count) {
    constexpr size_t kSpanBytes = 16 * 1024;
    struct alignas(64) Lock {
        std::mutex mutex;
    };
    static Lock locks[251];

    const Loop loop = FindAtomic(op, type);
    const size_t elementBytes = SizeOf(type);
    while (count > 0) {
        const auto address = reinterpret_cast<uintptr_t>(global);
        const size_t part = std::min(count, (kSpanBytes - address % kSpanBytes + elementBytes - 1) / elementBytes);
        const std::lock_guard held(locks[address / kSpanBytes % std::size(locks)].mutex);
        loop({global, {global, values}, 0, part});
        global += part * elementBytes;
        values += part * elementBytes;
        count -= part;
    }
}

}  // namespace ascendstep::aicore
