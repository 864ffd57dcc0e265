// The vector unit's part of a product: it scales a tile's sums, adds the other terms, rounds once and mirrors.
#pragma once

#include "kernel_operator.h"
#include "matrix.h"
#include "patches.h"

namespace ascendstep {

// result = scale * sums + addendScale * addend + shift * I
template <typename T>
struct Terms {
    __aicore__ inline bool HasAddend() const { return addend.data != nullptr; }

    float scale = 1.0f;
    float shift = 0.0f;
    float addendScale = 0.0f;
    MatrixOf<T> addend = {nullptr, 0, 0, 0};
};

// It takes 112 KiB of UB for float, and 96 KiB for 16 bits. Each queue has two buffers, so copies overlap arithmetic.
template <typename T>
class Finisher {
public:
    __aicore__ inline explicit Finisher(AscendC::TPipe& pipe) : pipe_(pipe) {
        pipe.InitBuffer(sums_, 2, kElements * sizeof(float));
        pipe.InitBuffer(addends_, 2, kElements * sizeof(T));
        pipe.InitBuffer(results_, 2, kElements * sizeof(T));
        transposed_ = NewBuffer<float>(pipe, kElements);
        if constexpr (!kIsFloat32<T>) wide_ = NewBuffer<float>(pipe, kElements);
    }

    // Writes one tile of the result. If `mirrors`, the sums also stand for their transpose across the diagonal.
    __aicore__ inline void Finish(const MatrixOf<T>& result, const Rectangle& tile, const Matrix& sums,
                                  const Terms<T>& terms, bool mirrors) {
        AwaitPipe<AscendC::HardEvent::MTE3_MTE2>(pipe_);
        const bool isSquare = mirrors || (terms.shift != 0.0f && tile.row == tile.column);
        const int64_t pitch = isSquare ? kSide : Smaller(RoundUp(tile.columns, kSide), kMaxPatchColumns);
        for (Grid patch(tile.rows, tile.columns, kElements / pitch, pitch); patch.Next();) {
            const Rectangle place{tile.row + patch.row, tile.column + patch.column, patch.rows, patch.columns};
            if (mirrors && place.column > place.row) continue;
            Floats values = Fetch(sums_, sums.Part(patch), pitch);
            if (mirrors) TransposeSquare(values);
            if (mirrors && place.row == place.column) {
                AverageWithTranspose(values, place.rows);
                Write(result, place, transposed_, pitch, terms);
            } else {
                Write(result, place, values, pitch, terms);
                if (mirrors) Write(result, place.Transpose(), transposed_, pitch, terms);
            }
            sums_.FreeTensor(values);
        }
    }

private:
    using InputQueue = AscendC::TQue<AscendC::TPosition::VECIN, 1>;

    static constexpr int64_t kSide = 64;
    static constexpr int64_t kElements = kSide * kSide;

    template <typename U>
    __aicore__ inline AscendC::LocalTensor<U> Fetch(InputQueue& queue, const MatrixOf<U>& source, int64_t pitch) {
        const AscendC::LocalTensor<U> local = queue.template AllocTensor<U>();
        CopyIn(local, source, pitch);
        queue.EnQue(local);
        return queue.template DeQue<U>();
    }

    // A repeat turns 16 rows of 8 floats into 8 rows of 16, which are two blocks each.
    __aicore__ inline void TransposeSquare(const Floats& values) {
        constexpr int32_t kRows = 16;
        const AscendC::TransDataTo5HDParams strides(false, false, kSide / kBlockFloats, kSide, 1);
        VectorBarrier();
        for (int32_t first = 0; first < kSide; first += kRows) {
            Floats targets[kRows];
            Floats sources[kRows];
            for (int32_t i = 0; i < kRows; ++i) {
                targets[i] = transposed_[i / 2 * kSide + first + i % 2 * kBlockFloats];
                sources[i] = values[(first + i) * kSide];
            }
            AscendC::TransDataTo5HD<float>(targets, sources, strides);
        }
        VectorBarrier();
    }

    // On the diagonal both halves were computed, and differ by rounding.
    __aicore__ inline void AverageWithTranspose(const Floats& values, int64_t rows) {
        const auto count = static_cast<uint32_t>(rows * kSide);
        AscendC::Add(transposed_, transposed_, values, count);
        VectorBarrier();
        AscendC::Muls(transposed_, transposed_, 0.5f, count);
    }

    __aicore__ inline void Write(const MatrixOf<T>& result, const Rectangle& place, const Floats& sums, int64_t pitch,
                                 const Terms<T>& terms) {
        const auto count = static_cast<uint32_t>(place.rows * pitch);
        AscendC::LocalTensor<T> rounded = results_.template AllocTensor<T>();
        Floats total = wide_;
        if constexpr (kIsFloat32<T>) total = rounded;
        VectorBarrier();
        if (terms.HasAddend()) {
            ScaleAddend(total, terms.addend.Part(place), pitch, terms.addendScale);
            AscendC::Axpy(total, sums, terms.scale, count);
        } else {
            AscendC::Muls(total, sums, terms.scale, count);
        }
        if (terms.shift != 0.0f && place.row == place.column) {
            AddToDiagonal(total, Smaller(place.rows, place.columns), terms.shift);
        }
        if constexpr (!kIsFloat32<T>) {
            VectorBarrier();
            AscendC::Cast(rounded, total, AscendC::RoundMode::CAST_RINT, count);
        }
        results_.EnQue(rounded);
        rounded = results_.template DeQue<T>();
        CopyOut(result.Part(place), rounded, pitch);
        results_.FreeTensor(rounded);
    }

    __aicore__ inline void ScaleAddend(const Floats& total, const MatrixOf<T>& addend, int64_t pitch, float scale) {
        const auto count = static_cast<uint32_t>(addend.rows * pitch);
        AscendC::LocalTensor<T> values = Fetch(addends_, addend, pitch);
        if constexpr (kIsFloat32<T>) {
            AscendC::Muls(total, values, scale, count);
        } else {
            AscendC::Cast(total, values, AscendC::RoundMode::CAST_NONE, count);
            VectorBarrier();
            AscendC::Muls(total, total, scale, count);
        }
        addends_.FreeTensor(values);
        VectorBarrier();
    }

    // Every eighth element of the diagonal has the same lane, one block further along than eight rows.
    __aicore__ static inline void AddToDiagonal(const Floats& values, int64_t length, float shift) {
        constexpr uint8_t kStride = kSide + 1;
        VectorBarrier();
        for (int64_t lane = 0; lane < Smaller(length, kBlockFloats); ++lane) {
            uint64_t mask[2] = {uint64_t{1} << lane, 0};
            const auto repeats = static_cast<uint8_t>(DivideUp(length - lane, kBlockFloats));
            AscendC::Adds(values[lane * kSide], values[lane * kSide], shift, mask, repeats, {1, 1, kStride, kStride});
        }
    }

    AscendC::TPipe& pipe_;
    InputQueue sums_;
    InputQueue addends_;
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> results_;
    Floats transposed_;
    Floats wide_;
};

}  // namespace ascendstep
