// The arithmetic of a matrix product, which devices `sim` and `cpu` share. It checks nothing.
#pragma once

#include <optional>

#include "arithmetic.h"
#include "ascendstep/ascendc/product.h"

namespace ascendstep::aicore {

// A matrix as it lies in global memory. The pitch counts elements.
struct Matrix {
    uint64_t RowBytes() const { return columns * SizeOf(type); }
    uint64_t OffsetOf(int64_t row) const { return row * pitch * SizeOf(type); }
    uint8_t* Row(int64_t row) const { return reinterpret_cast<uint8_t*>(place.address + OffsetOf(row)); }

    Global place;
    Type type;
    int64_t rows;
    int64_t columns;
    int64_t pitch;
};

struct Product {
    // `atomic` is IterateAll's enAtomic.
    Product(const MatmulObject& object, uint8_t atomic);

    void Compute() const;

    const MatmulObject& object;
    Matrix a, b, c;
    std::optional<Matrix> bias;
    std::optional<Op> combine;
};

// Combines `count` elements with those in global memory, as one step for other threads that do the same.
void CombineAtomically(Op op, Type type, uint8_t* global, const uint8_t* values, size_t count);

}  // namespace ascendstep::aicore
