// The value of a list attribute.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace gert {

template <typename T>
class TypedContinuousVector {
public:
    explicit TypedContinuousVector(std::vector<T> items) : items_(std::move(items)) {}

    size_t GetSize() const { return items_.size(); }
    const T* GetData() const { return items_.data(); }

private:
    std::vector<T> items_;
};

}  // namespace gert
