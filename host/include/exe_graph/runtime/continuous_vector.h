// The value of a list attribute.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace gert {

class ContinuousVector {
public:
    size_t GetSize() const { return size_; }
    size_t GetCapacity() const { return size_; }
    const void* GetData() const { return words_.data(); }

protected:
    size_t size_ = 0;
    std::vector<uint64_t> words_;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
public:
    explicit TypedContinuousVector(const std::vector<T>& items) {
        size_ = items.size();
        words_.resize(size_ * sizeof(T) / sizeof(uint64_t) + 1);
        std::copy(items.begin(), items.end(), reinterpret_cast<T*>(words_.data()));
    }

    const T* GetData() const { return reinterpret_cast<const T*>(words_.data()); }
};

}  // namespace gert
