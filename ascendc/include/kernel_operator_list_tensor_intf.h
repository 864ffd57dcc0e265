// Tensor lists. A list is 64-bit words: the byte offset of its pointers, a shape record per tensor, the pointers.
#pragma once

#include "kernel_operator.h"

namespace ascendstep::aicore {

struct TensorList {
    const uint64_t* records = nullptr;
    const uint64_t* pointers = nullptr;
    uint32_t rank = 0;  // Of the first tensor. The chip's decoder takes every record to be of that size.
    uint32_t size = 0;
    uint32_t statedSize = 0;  // What that decoder takes the size to be.
};

TensorList DecodeList(const Site& site, const void* words);
uint32_t ListSize(const Site& site, const TensorList& list);
void* ListEntry(const Site& site, const TensorList& list, uint32_t index);
void ListShape(const Site& site, const TensorList& list, uint32_t index, uint64_t* shape);

}  // namespace ascendstep::aicore

namespace AscendC {

template <typename T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() { return rank_; }
    uint64_t GetIndex() { return index_; }
    uint64_t GetShape(uint32_t dimension) { return shape_[dimension]; }
    T* GetDataPtr() { return data_; }

private:
    friend class ListTensorDesc;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;
    uint32_t rank_ = 0;
    uint32_t index_ = 0;
};

class ListTensorDesc {
public:
    ListTensorDesc() = default;
    ListTensorDesc(void* data, uint32_t length = ~0u, uint32_t shapeSize = ~0u, ASCENDSTEP_CALLER) {
        Init(data, length, shapeSize, caller);
    }

    void Init(void* data, uint32_t /*length*/ = ~0u, uint32_t /*shapeSize*/ = ~0u, ASCENDSTEP_CALLER) {
        list_ = aicore::DecodeList({"ListTensorDesc", caller}, data);
    }

    uint32_t GetSize(ASCENDSTEP_CALLER) { return aicore::ListSize({"GetSize", caller}, list_); }

    template <typename T>
    T* GetDataPtr(uint32_t index, ASCENDSTEP_CALLER) {
        return static_cast<T*>(aicore::ListEntry({"GetDataPtr", caller}, list_, index));
    }

    template <typename T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index, ASCENDSTEP_CALLER) {
        desc.data_ = GetDataPtr<T>(index, caller);
        desc.rank_ = list_.rank;
        desc.index_ = index;
        aicore::ListShape({"GetDesc", caller}, list_, index, desc.shape_);
    }

private:
    aicore::TensorList list_;
};

}  // namespace AscendC
