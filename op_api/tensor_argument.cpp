#include "tensor_argument.h"

#include <map>

namespace ascendstep {
namespace {

struct KnownDtype {
    aclDataType value;
    const char* name;
    int64_t bytes;
};

constexpr KnownDtype kDtypes[] = {
    {ACL_FLOAT, "float32", 4}, {ACL_FLOAT16, "float16", 2}, {ACL_BF16, "bfloat16", 2}, {ACL_DOUBLE, "float64", 8},
    {ACL_INT8, "int8", 1},     {ACL_INT16, "int16", 2},     {ACL_INT32, "int32", 4},   {ACL_INT64, "int64", 8},
    {ACL_UINT8, "uint8", 1},   {ACL_UINT16, "uint16", 2},   {ACL_UINT32, "uint32", 4}, {ACL_UINT64, "uint64", 8},
    {ACL_BOOL, "bool", 1},
};

const KnownDtype* Find(aclDataType value) {
    for (const KnownDtype& dtype : kDtypes) {
        if (dtype.value == value) return &dtype;
    }
    return nullptr;
}

std::map<aclDataType, const aclTensorList*> MakePlaceholders() {
    std::map<aclDataType, const aclTensorList*> lists;
    const int64_t length = 0;
    const int64_t stride = 1;
    for (const aclDataType dtype : {ACL_FLOAT, ACL_FLOAT16, ACL_BF16, ACL_INT8}) {
        const aclTensor* empty = aclCreateTensor(&length, 1, dtype, &stride, 0, ACL_FORMAT_ND, &length, 1, nullptr);
        lists[dtype] = aclCreateTensorList(&empty, 1);
    }
    return lists;
}

}  // namespace

std::string DtypeName(aclDataType dtype) {
    const KnownDtype* known = Find(dtype);
    return known != nullptr ? known->name : "aclDataType " + std::to_string(static_cast<int>(dtype));
}

int64_t DtypeBytes(aclDataType dtype) {
    const KnownDtype* known = Find(dtype);
    return known != nullptr ? known->bytes : 0;
}

std::string ShapeText(const aclTensor* tensor) {
    const op::Shape& shape = tensor->GetViewShape();
    std::string text = "[";
    for (size_t i = 0; i < shape.GetDimNum(); ++i) text += (i == 0 ? "" : ", ") + std::to_string(shape.GetDim(i));
    return text + "]";
}

bool IsDense(const aclTensor* tensor) {
    if (ElementsOf(tensor) == 0) return true;
    const op::Shape& shape = tensor->GetViewShape();
    int64_t expected = 1;
    for (size_t i = shape.GetDimNum(); i-- > 0; expected *= shape.GetDim(i)) {
        if (shape.GetDim(i) != 1 && tensor->GetViewStrides()[i] != expected) return false;
    }
    return true;
}

const aclTensorList* OrPlaceholder(const aclTensorList* list, aclDataType dtype) {
    if (list != nullptr) return list;
    // Never destroyed: an executor may refer to them until the process ends.
    static const auto* const placeholders = new auto(MakePlaceholders());
    return placeholders->at(dtype);
}

}  // namespace ascendstep
