// A tensor's dimensions, with CANN's interface and layout.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>

namespace gert {

struct Shape {
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& dims) {
        for (int64_t dim : dims) AppendDim(dim);
    }

    size_t GetDimNum() const { return rank_; }
    void SetDimNum(const size_t rank) { rank_ = rank; }
    bool IsScalar() const { return rank_ == 0; }
    void SetScalar() { rank_ = 0; }

    int64_t GetDim(const size_t i) const { return i < kMaxDimNum ? dims_[i] : kInvalidDimValue; }
    void SetDim(size_t i, const int64_t dim) {
        if (i >= kMaxDimNum) return;
        dims_[i] = dim;
        rank_ = std::max(rank_, i + 1);
    }
    Shape& AppendDim(const int64_t dim) {
        SetDim(rank_, dim);
        return *this;
    }
    const int64_t& operator[](const size_t i) const { return dims_[i]; }
    int64_t& operator[](const size_t i) { return dims_[i]; }

    // The number of elements, or kInvalidDimValue if it overflows.
    int64_t GetShapeSize() const {
        int64_t size = 1;
        for (size_t i = 0; i < rank_; ++i) {
            if (__builtin_mul_overflow(size, dims_[i], &size)) return kInvalidDimValue;
        }
        return size;
    }

    bool operator==(const Shape& other) const {
        return std::equal(dims_, dims_ + rank_, other.dims_, other.dims_ + other.rank_);
    }
    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    size_t rank_ = 0;
    int64_t dims_[kMaxDimNum] = {};
    [[maybe_unused]] uint8_t reserved_[40] = {};
};

}  // namespace gert
