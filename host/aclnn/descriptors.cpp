// Makes, reads and destroys aclnn's descriptors.
#include <cstring>

#include "acl/failure.h"
#include "acl/handles.h"
#include "aclnn/opdev/common_types.h"
#include "aclnn/opdev/op_errno.h"

using namespace ascendstep;

namespace {

template <typename T>
T& Given(T* pointer, const char* name) {
    return Required(pointer, name, ACLNN_ERR_PARAM_NULLPTR);
}

// Returns null, with the recent message set, if `make` fails.
template <typename Make>
auto Create(const char* function, Make make) {
    decltype(make()) descriptor = nullptr;
    if (Guard(function, [&] { descriptor = make(); }) == OK) CountLiveObjects(1);
    return descriptor;
}

template <typename Array, typename T>
Array* CreateArray(const char* function, const T* value, uint64_t size) {
    return Create(function, [&] {
        if (size > 0) Given(value, "value");
        return new Array(value, size);
    });
}

template <typename T>
aclnnStatus Destroy(const T* descriptor) {
    if (descriptor) CountLiveObjects(-1);
    delete descriptor;
    return OK;
}

template <typename List>
aclnnStatus DestroyWithItems(const List* list) {
    if (list) std::for_each_n(list->GetData(), list->Size(), [](auto* item) { Destroy(item); });
    return Destroy(list);
}

template <typename Array>
aclnnStatus GetSize(const char* function, const Array* array, uint64_t* size) {
    return Guard(function, [&] { Given(size, "size") = Given(array, "the array").Size(); });
}

op::Shape ToShape(const int64_t* dims, uint64_t rank) {
    if (rank > op::MAX_DIM_NUM) Fail(ACLNN_ERR_PARAM_INVALID, rank, " dimensions are more than ", op::MAX_DIM_NUM);
    if (rank > 0) Given(dims, "the array of dimensions");
    op::Shape shape;
    for (uint64_t i = 0; i < rank; ++i) shape.AppendDim(dims[i]);
    return shape;
}

op::Strides DenseStrides(const op::Shape& shape) {
    op::Strides strides(shape.GetDimNum());
    // Unsigned, since a shape that overflows is refused only later, in phase one.
    uint64_t stride = 1;
    for (size_t i = strides.size(); i-- > 0; stride *= shape[i]) strides[i] = static_cast<int64_t>(stride);
    return strides;
}

void CopyOut(const int64_t* values, size_t count, int64_t** result, uint64_t* resultCount) {
    Given(resultCount, "the count") = count;
    int64_t*& copy = Given(result, "the result");
    copy = new int64_t[count];
    std::copy_n(values, count, copy);
}

}  // namespace

void* aclTensor::GetData() const {
    const uintptr_t offset = static_cast<uintptr_t>(viewOffset_) * std::max(ge::GetSizeByDataType(dataType_), 0);
    return storage_ ? reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(storage_) + offset) : nullptr;
}

aclScalar::aclScalar(const void* data, op::DataType dataType) : dataType_(dataType) {
    std::memcpy(bytes_, data, std::max(ge::GetSizeByDataType(dataType), 0));
}

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType, const int64_t* stride,
                           int64_t offset, aclFormat format, const int64_t* storageDims, uint64_t storageDimsNum,
                           void* tensorData) {
    return Create(__func__, [&] {
        std::unique_ptr<aclTensor> tensor(new aclTensor);
        tensor->viewShape_ = ToShape(viewDims, viewDimsNum);
        tensor->viewStrides_ = stride ? op::Strides(stride, stride + viewDimsNum) : DenseStrides(tensor->viewShape_);
        tensor->viewOffset_ = offset;
        tensor->storageShape_ = ToShape(storageDims, storageDimsNum);
        tensor->dataType_ = dataType == ACL_DT_UNDEFINED ? ge::DT_UNDEFINED : static_cast<ge::DataType>(dataType);
        tensor->format_ = format == ACL_FORMAT_UNDEFINED ? ge::FORMAT_RESERVED : static_cast<ge::Format>(format);
        tensor->storage_ = tensorData;
        return tensor.release();
    });
}

aclScalar* aclCreateScalar(void* value, aclDataType dataType) {
    return Create(__func__, [&] {
        if (!value) Fail(ACLNN_ERR_PARAM_NULLPTR, "value is null");
        if (aclDataTypeSize(dataType) == 0) Fail(ACLNN_ERR_PARAM_INVALID, "a scalar cannot have dtype ", dataType);
        return new aclScalar(value, static_cast<ge::DataType>(dataType));
    });
}

aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size) {
    return CreateArray<aclIntArray>(__func__, value, size);
}

aclFloatArray* aclCreateFloatArray(const float* value, uint64_t size) {
    return CreateArray<aclFloatArray>(__func__, value, size);
}

aclBoolArray* aclCreateBoolArray(const bool* value, uint64_t size) {
    return CreateArray<aclBoolArray>(__func__, value, size);
}

aclTensorList* aclCreateTensorList(const aclTensor* const* value, uint64_t size) {
    return CreateArray<aclTensorList>(__func__, value, size);
}

aclScalarList* aclCreateScalarList(const aclScalar* const* value, uint64_t size) {
    return CreateArray<aclScalarList>(__func__, value, size);
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return Destroy(tensor); }
aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return Destroy(scalar); }
aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return Destroy(array); }
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) { return Destroy(array); }
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) { return Destroy(array); }
aclnnStatus aclDestroyTensorList(const aclTensorList* array) { return DestroyWithItems(array); }
aclnnStatus aclDestroyScalarList(const aclScalarList* array) { return DestroyWithItems(array); }

aclnnStatus aclGetIntArraySize(const aclIntArray* array, uint64_t* size) { return GetSize(__func__, array, size); }
aclnnStatus aclGetFloatArraySize(const aclFloatArray* array, uint64_t* size) { return GetSize(__func__, array, size); }
aclnnStatus aclGetBoolArraySize(const aclBoolArray* array, uint64_t* size) { return GetSize(__func__, array, size); }
aclnnStatus aclGetTensorListSize(const aclTensorList* list, uint64_t* size) { return GetSize(__func__, list, size); }
aclnnStatus aclGetScalarListSize(const aclScalarList* list, uint64_t* size) { return GetSize(__func__, list, size); }

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** viewDims, uint64_t* viewDimsNum) {
    return Guard(__func__, [&] {
        const op::Shape& shape = Given(tensor, "tensor").GetViewShape();
        CopyOut(&shape[0], shape.GetDimNum(), viewDims, viewDimsNum);
    });
}

aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** storageDims, uint64_t* storageDimsNum) {
    return Guard(__func__, [&] {
        const op::Shape& shape = Given(tensor, "tensor").GetStorageShape();
        CopyOut(&shape[0], shape.GetDimNum(), storageDims, storageDimsNum);
    });
}

aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** stridesValue, uint64_t* stridesNum) {
    return Guard(__func__, [&] {
        const op::Strides& strides = Given(tensor, "tensor").GetViewStrides();
        CopyOut(strides.data(), strides.size(), stridesValue, stridesNum);
    });
}

aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset) {
    return Guard(__func__, [&] { Given(offset, "offset") = Given(tensor, "tensor").GetViewOffset(); });
}

aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format) {
    return Guard(__func__, [&] {
        const ge::Format value = Given(tensor, "tensor").GetViewFormat();
        Given(format, "format") = value == ge::FORMAT_RESERVED ? ACL_FORMAT_UNDEFINED : static_cast<aclFormat>(value);
    });
}

aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType) {
    return Guard(__func__, [&] {
        const ge::DataType value = Given(tensor, "tensor").GetDataType();
        Given(dataType, "dataType") = value == ge::DT_UNDEFINED ? ACL_DT_UNDEFINED : static_cast<aclDataType>(value);
    });
}

aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr) {
    return Guard(__func__, [&] { Given(addr, "addr") = Given(tensor, "tensor").GetStorageAddr(); });
}

aclnnStatus aclSetRawTensorAddr(aclTensor* tensor, void* addr) {
    return Guard(__func__, [&] { Given(tensor, "tensor").SetStorageAddr(addr); });
}
