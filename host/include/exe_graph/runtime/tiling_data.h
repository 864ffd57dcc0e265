// The buffer that a tiling function fills for its kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "graph/ge_error_codes.h"

namespace gert {

class TilingData {
public:
    TilingData(uint8_t* data, size_t capacity) : data_(data), capacity_(capacity) {}

    void* GetData() { return data_; }
    const void* GetData() const { return data_; }
    size_t GetCapacity() const { return capacity_; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(const size_t size) { size_ = size; }

    template <typename T>
    ge::graphStatus Append(const T* items, size_t count) {
        if (size_ > capacity_ || count > (capacity_ - size_) / sizeof(T)) return ge::GRAPH_FAILED;
        std::memcpy(data_ + size_, items, count * sizeof(T));
        size_ += count * sizeof(T);
        return ge::GRAPH_SUCCESS;
    }
    template <typename T>
    ge::graphStatus Append(const T& item) {
        return Append(&item, 1);
    }

private:
    uint8_t* data_;
    size_t capacity_;
    size_t size_ = 0;
};

}  // namespace gert
