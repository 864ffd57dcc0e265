// Visits the matrices of Muon's tensors, as many at a time as the workspace holds.
#pragma once

#include "../matrix/matrix.h"
#include "muon_shapes.h"

namespace ascendstep {

// X and X X^T are stored times this. Their elements are far below 1, where float16 would lose digits.
constexpr float kStoredScale = 256.0f;

// A cursor on one matrix of a wave, and its parts of the workspace: `for (Wave matrix = wave; matrix.Next();)`.
class Wave {
public:
    __aicore__ inline Wave(const MuonShapes& shapes, __gm__ float* workspace, int64_t halves)
        : shapes_(&shapes), workspace_(reinterpret_cast<__gm__ half*>(workspace)), halves_(halves) {}

    __aicore__ inline bool Next() {
        while (tensor_ < shapes_->tensors && visited_ == shapes_->counts[tensor_]) {
            ++tensor_;
            visited_ = 0;
        }
        if (IsLast()) return false;
        room_ = MuonRoomFor(Rows(), Columns());
        if (used_ + room_.all > halves_) return false;
        start_ = workspace_ + used_;
        used_ += room_.all;
        ++visited_;
        return true;
    }

    // Moves past this wave's matrices, and says whether there are more.
    __aicore__ inline bool NextWave() {
        while (Next()) continue;
        used_ = 0;
        return !IsLast();
    }

    __aicore__ inline int64_t Rows() const { return shapes_->rows[tensor_]; }
    __aicore__ inline int64_t Columns() const { return shapes_->columns[tensor_]; }
    __aicore__ inline int64_t Elements() const { return Rows() * Columns(); }
    __aicore__ inline int64_t ShortSide() const { return Smaller(Rows(), Columns()); }
    __aicore__ inline int64_t LongSide() const { return Rows() + Columns() - ShortSide(); }
    __aicore__ inline int64_t Chunks() const { return room_.chunks; }

    __aicore__ inline Range Chunk(int64_t index) const {
        return {index * kChunkElements, Smaller((index + 1) * kChunkElements, Elements())};
    }

    // Returns the matrix's address in a list whose elements are T.
    template <typename T>
    __aicore__ inline GM_ADDR In(GM_ADDR list) const {
        return ListItem(list, tensor_) + (visited_ - 1) * Elements() * sizeof(T);
    }

    __aicore__ inline MatrixOf<half> Copy(int64_t index) const {
        return Dense(start_ + index * room_.copy, Rows(), Columns());
    }

    __aicore__ inline MatrixOf<half> Square(int64_t index) const {
        return {start_ + 2 * room_.copy + index * room_.square, ShortSide(), ShortSide(), room_.squarePitch};
    }

    __aicore__ inline GM_ADDR ChunkSums() const { return reinterpret_cast<GM_ADDR>(Square(3).data); }

private:
    __aicore__ inline bool IsLast() const { return tensor_ == shapes_->tensors; }

    const MuonShapes* shapes_;
    __gm__ half* workspace_;
    int64_t halves_;
    int64_t tensor_ = 0;
    // The matrices of that tensor so far, with the current one.
    int64_t visited_ = 0;
    int64_t used_ = 0;
    __gm__ half* start_ = nullptr;
    MuonRoom room_ = {};
};

}  // namespace ascendstep
