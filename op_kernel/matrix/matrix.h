// A matrix in global memory, or a part of one.
#pragma once

#include "../elementwise/core_range.h"
#include "kernel_operator.h"

namespace ascendstep {

__aicore__ inline int64_t DivideUp(int64_t length, int64_t piece) { return (length + piece - 1) / piece; }

struct Rectangle {
    __aicore__ inline Rectangle Transpose() const { return {column, row, columns, rows}; }

    int64_t row;
    int64_t column;
    int64_t rows;
    int64_t columns;
};

template <typename T>
struct MatrixOf {
    __aicore__ inline MatrixOf Part(const Rectangle& part) const {
        return {data + part.row * pitch + part.column, part.rows, part.columns, pitch};
    }

    // As a column.
    __aicore__ inline MatrixOf Diagonal() const { return {data, rows, 1, pitch + 1}; }

    __aicore__ inline AscendC::GlobalTensor<T> Global() const {
        AscendC::GlobalTensor<T> global;
        global.SetGlobalBuffer(data, static_cast<uint64_t>((rows - 1) * pitch + columns));
        return global;
    }

    __gm__ T* data;
    int64_t rows;
    int64_t columns;
    // Elements from one row to the next.
    int64_t pitch;
};

using Matrix = MatrixOf<float>;

template <typename T = float>
__aicore__ inline __gm__ T* ElementsAt(GM_ADDR address) {
    return reinterpret_cast<__gm__ T*>(address);
}

template <typename T>
__aicore__ inline MatrixOf<T> Dense(__gm__ T* data, int64_t rows, int64_t columns) {
    return {data, rows, columns, columns};
}

// A matrix or its transpose.
template <typename T>
struct FactorOf {
    __aicore__ inline int64_t Rows() const { return transposed ? stored.columns : stored.rows; }
    __aicore__ inline int64_t Columns() const { return transposed ? stored.rows : stored.columns; }
    __aicore__ inline FactorOf Transpose() const { return {stored, !transposed}; }

    __aicore__ inline FactorOf Part(const Rectangle& part) const {
        return {stored.Part(transposed ? part.Transpose() : part), transposed};
    }

    MatrixOf<T> stored;
    bool transposed;
};

using Factor = FactorOf<float>;

template <typename T>
__aicore__ inline FactorOf<T> Plain(const MatrixOf<T>& matrix) {
    return {matrix, false};
}

// Cuts a matrix into rectangles, row by row: `for (Grid part(rows, columns, height, width); part.Next();)`.
class Grid : public Rectangle {
public:
    __aicore__ inline Grid(int64_t allRows, int64_t allColumns, int64_t height, int64_t width)
        : Rectangle{0, 0, 0, 0}, allRows_(allRows), allColumns_(allColumns), height_(height), width_(width) {}

    __aicore__ inline bool Next() {
        column += columns;
        if (column >= allColumns_) {
            column = 0;
            row += rows;
        }
        rows = Smaller(height_, allRows_ - row);
        columns = Smaller(width_, allColumns_ - column);
        return rows > 0 && columns > 0;
    }

private:
    int64_t allRows_;
    int64_t allColumns_;
    int64_t height_;
    int64_t width_;
};

}  // namespace ascendstep
