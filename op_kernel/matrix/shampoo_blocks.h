// Where each block of a parameter lies, and its statistics or roots.
#pragma once

#include "matrix.h"
#include "shampoo_tiling.h"

namespace ascendstep {

// A square matrix, or its diagonal as one row.
struct Side {
    Matrix values;
    bool isFull;
};

// Visits every block of every tensor: `for (Block block(shapes); block.Next();)`.
//
// A tensor of one column is seen as one row, with its sides exchanged. Its memory is the same, and its copies are long.
class Block {
public:
    __aicore__ inline explicit Block(const ShampooShapes& shapes) : shapes_(shapes), grid_(0, 0, 0, 0) {}

    __aicore__ inline bool Next() {
        while (!grid_.Next()) {
            if (++index_ == shapes_.tensors) return false;
            rows_ = shapes_.rows[index_];
            columns_ = shapes_.columns[index_];
            isExchanged_ = columns_ == 1;
            if (isExchanged_) {
                columns_ = rows_;
                rows_ = 1;
            }
            grid_ = Grid(rows_, columns_, shapes_.blockSize, shapes_.blockSize);
        }
        return true;
    }

    __aicore__ inline int64_t Index() const { return index_; }
    __aicore__ inline int64_t Rows() const { return grid_.rows; }
    __aicore__ inline int64_t Columns() const { return grid_.columns; }
    __aicore__ inline bool IsExchanged() const { return isExchanged_; }

    // A matrix of one element is its own diagonal.
    __aicore__ inline bool LeftIsFull() const { return grid_.rows > 1 && KeepsMatrices(true); }
    __aicore__ inline bool RightIsFull() const { return grid_.columns > 1 && KeepsMatrices(false); }

    // The block's part of a tensor that is shaped like the parameter.
    template <typename T = float>
    __aicore__ inline MatrixOf<T> In(GM_ADDR list) const {
        return MatrixOf<T>{ElementsAt<T>(ListItem(list, index_)), rows_, columns_, columns_}.Part(grid_);
    }

    __aicore__ inline Side Left(GM_ADDR lefts, GM_ADDR rights) const {
        const int64_t first = grid_.column / shapes_.blockSize * rows_ + grid_.row;
        return SideAt(isExchanged_ ? rights : lefts, first, grid_.rows, Width(true, rows_), LeftIsFull());
    }

    __aicore__ inline Side Right(GM_ADDR lefts, GM_ADDR rights) const {
        const int64_t first = grid_.row / shapes_.blockSize * columns_ + grid_.column;
        return SideAt(isExchanged_ ? lefts : rights, first, grid_.columns, Width(false, columns_), RightIsFull());
    }

private:
    __aicore__ inline bool KeepsMatrices(bool left) const {
        return (left != isExchanged_ ? shapes_.leftIsFull[index_] : shapes_.rightIsFull[index_]) != 0;
    }

    __aicore__ inline int64_t Width(bool left, int64_t length) const {
        return KeepsMatrices(left) ? Smaller(length, shapes_.blockSize) : 1;
    }

    __aicore__ inline Side SideAt(GM_ADDR list, int64_t firstRow, int64_t size, int64_t width, bool isFull) const {
        __gm__ float* data = ElementsAt(ListItem(list, index_)) + firstRow * width;
        return {isFull ? Matrix{data, size, size, width} : Dense(data, 1, size), isFull};
    }

    const ShampooShapes& shapes_;
    Grid grid_;
    int64_t index_ = -1;
    int64_t rows_ = 0;
    int64_t columns_ = 0;
    bool isExchanged_ = false;
};

}  // namespace ascendstep
