// The vector unit's work on matrices in global memory, which pass through UB one patch at a time.
#pragma once

#include "../elementwise/scalar_writer.h"
#include "../elementwise/tile.h"
#include "kernel_operator.h"
#include "matrix.h"

namespace ascendstep {

constexpr int64_t kPatchFloats = 8192;
// A repeat stride counts blocks in 8 bits, and so does the number of repeats, of which a row is one.
constexpr int64_t kMaxPatchColumns = 1024;
constexpr int64_t kMaxPatchRows = 248;
constexpr int64_t kBlockFloats = 8;
constexpr int64_t kRepeatFloats = 64;

// Visits a matrix in pieces that fit a buffer. In UB each row starts on a multiple of `unit` elements.
class Patch : public Grid {
public:
    __aicore__ inline explicit Patch(const Matrix& whole, int64_t unit = kBlockFloats)
        : Grid(whole.rows, whole.columns, Height(whole.columns, unit), kMaxPatchColumns), unit_(unit) {}

    __aicore__ inline int64_t Pitch() const { return RoundUp(columns, unit_); }
    __aicore__ inline uint8_t PitchInBlocks() const { return static_cast<uint8_t>(Pitch() / kBlockFloats); }
    // With the padding.
    __aicore__ inline uint32_t Count() const { return static_cast<uint32_t>(rows * Pitch()); }

private:
    // Whole blocks of rows, so that a vector with an element for each row stays aligned from patch to patch.
    __aicore__ static inline int64_t Height(int64_t columns, int64_t unit) {
        const int64_t fitting = kPatchFloats / RoundUp(Smaller(columns, kMaxPatchColumns), unit);
        return Smaller(fitting / kBlockFloats * kBlockFloats, kMaxPatchRows);
    }

    int64_t unit_;
};

template <typename T = float>
__aicore__ inline AscendC::LocalTensor<T> NewBuffer(AscendC::TPipe& pipe, int64_t elements) {
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, static_cast<uint32_t>(elements * sizeof(T)));
    return buffer.template Get<T>();
}

// DataCopyPad counts gaps in bytes in global memory, and in blocks in UB.
template <typename T>
struct CopiedRows {
    static constexpr int64_t kPerBlock = kBlockFloats * sizeof(float) / sizeof(T);

    __aicore__ inline CopiedRows(const MatrixOf<T>& matrix, int64_t localPitch)
        : count(static_cast<uint16_t>(matrix.rows)),
          bytes(static_cast<uint32_t>(matrix.columns * sizeof(T))),
          globalGap(matrix.rows == 1 ? 0 : static_cast<uint32_t>((matrix.pitch - matrix.columns) * sizeof(T))),
          localGap(static_cast<uint32_t>((localPitch - matrix.columns) / kPerBlock)),
          padding(static_cast<uint8_t>((localPitch - matrix.columns) % kPerBlock)) {}

    uint16_t count;
    uint32_t bytes;
    uint32_t globalGap;
    uint32_t localGap;
    uint8_t padding;
};

// Zeros fill each row's last block.
template <typename T>
__aicore__ inline void CopyIn(const AscendC::LocalTensor<T>& local, const MatrixOf<T>& source, int64_t pitch) {
    const CopiedRows<T> rows(source, pitch);
    const AscendC::DataCopyPadExtParams<T> zeros{rows.padding != 0, 0, rows.padding, T{}};
    AscendC::DataCopyPad(local, source.Global(), {rows.count, rows.bytes, rows.globalGap, rows.localGap, 0}, zeros);
}

template <typename T>
__aicore__ inline void CopyOut(const MatrixOf<T>& target, const AscendC::LocalTensor<T>& local, int64_t pitch) {
    const CopiedRows<T> rows(target, pitch);
    const AscendC::DataCopyExtParams copy{rows.count, rows.bytes, rows.localGap, rows.globalGap, 0};
    AscendC::DataCopyPad(target.Global(), local, copy);
}

// One step often reads what the last one wrote to global memory, so each copy waits for the work before it.
class Patches {
public:
    __aicore__ inline explicit Patches(AscendC::TPipe& pipe)
        : pipe_(pipe), main_(NewBuffer(kPatchFloats)), small_(NewBuffer(kSmallFloats)) {}

    template <typename T = float>
    __aicore__ inline AscendC::LocalTensor<T> NewBuffer(int64_t elements) {
        return ascendstep::NewBuffer<T>(pipe_, elements);
    }

    // The buffer that the methods on whole matrices use. It is free between their calls.
    __aicore__ inline const Floats& Main() const { return main_; }

    // Starts a copy in, which `Arrive` waits for.
    template <typename T>
    __aicore__ inline void Fetch(const AscendC::LocalTensor<T>& local, const MatrixOf<T>& source, int64_t pitch) {
        Await<AscendC::HardEvent::V_MTE2>();
        Await<AscendC::HardEvent::MTE3_MTE2>();
        CopyIn(local, source, pitch);
    }

    template <typename T>
    __aicore__ inline void Fetch(const AscendC::LocalTensor<T>& local, const MatrixOf<T>& whole, const Patch& patch) {
        Fetch(local, whole.Part(patch), patch.Pitch());
    }

    // A matrix of one row.
    __aicore__ inline void Fetch(const Floats& local, const Matrix& row) {
        Fetch(local, row, RoundUp(row.columns, kBlockFloats));
    }

    __aicore__ inline void Arrive() { Await<AscendC::HardEvent::MTE2_V>(); }

    template <typename T>
    __aicore__ inline void Store(const MatrixOf<T>& target, const AscendC::LocalTensor<T>& local, int64_t pitch) {
        Await<AscendC::HardEvent::V_MTE3>();
        CopyOut(target, local, pitch);
        Await<AscendC::HardEvent::MTE3_V>();
    }

    template <typename T>
    __aicore__ inline void Store(const MatrixOf<T>& whole, const AscendC::LocalTensor<T>& local, const Patch& patch) {
        Store(whole.Part(patch), local, patch.Pitch());
    }

    __aicore__ inline void Store(const Matrix& row, const Floats& local) {
        Store(row, local, RoundUp(row.columns, kBlockFloats));
    }

    // The scalar unit's own accesses to global memory go through a cache that no copy and no other core sees.
    __aicore__ inline float ReadOne(__gm__ float* address) {
        Fetch(small_, Dense(address, 1, 1));
        Arrive();
        return First();
    }

    __aicore__ inline void WriteOne(__gm__ float* address, float value) {
        AscendC::Duplicate(small_, value, kBlockFloats);
        Store(Dense(address, 1, 1), small_);
    }

    __aicore__ inline float Sum(const Matrix& matrix) {
        float sum = 0.0f;
        for (Patch patch(matrix); patch.Next();) {
            LoadScaled(matrix, patch, 1.0f);
            sum += SumOf(main_, patch.Count());
        }
        return sum;
    }

    __aicore__ inline float SumOfSquares(const Matrix& matrix, float factor = 1.0f) {
        float sum = 0.0f;
        for (Patch patch(matrix); patch.Next();) {
            LoadScaled(matrix, patch, factor);
            sum += SumOfSquaresOf(main_, patch.Count());
        }
        return sum;
    }

    // Both spoil `values`.
    __aicore__ inline float SumOfSquaresOf(const Floats& values, uint32_t count) {
        AscendC::Mul(values, values, values, count);
        VectorBarrier();
        return SumOf(values, count);
    }

    // Adding is seven times as fast as reducing, so most of the way is by halves.
    __aicore__ inline float SumOf(const Floats& values, uint32_t count) {
        while (count > kReducedFloats) {
            const uint32_t kept = RoundUp<uint32_t>(count / 2, kBlockFloats);
            AscendC::Add(values, values, values[kept], count - kept);
            VectorBarrier();
            count = kept;
        }
        AscendC::ReduceSum(small_, values, small_[kBlockFloats], static_cast<int32_t>(count));
        return First();
    }

    template <AscendC::HardEvent EVENT>
    __aicore__ inline void Await() {
        AwaitPipe<EVENT>(pipe_);
    }

private:
    static constexpr int64_t kSmallFloats = 64;
    static constexpr uint32_t kReducedFloats = 256;

    __aicore__ inline void LoadScaled(const Matrix& whole, const Patch& patch, float factor) {
        Fetch(main_, whole, patch);
        Arrive();
        if (factor == 1.0f) return;
        AscendC::Muls(main_, main_, factor, patch.Count());
        VectorBarrier();
    }

    __aicore__ inline float First() {
        Await<AscendC::HardEvent::V_S>();
        const float value = small_.GetValue(0);
        Await<AscendC::HardEvent::S_V>();
        return value;
    }

    AscendC::TPipe& pipe_;
    Floats main_;
    Floats small_;
};

}  // namespace ascendstep
