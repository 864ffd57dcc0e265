// A tensor argument, or a list of them, with its name for messages.
#pragma once

#include <cstdint>
#include <string>

#include "aclnn/acl_meta.h"
#include "aclnn/opdev/common_types.h"

namespace ascendstep {

class TensorArgument {
public:
    TensorArgument(const char* name, const aclTensor* tensor) : name_(name), tensor_(tensor) {}
    TensorArgument(const char* name, const aclTensorList* list) : name_(name), list_(list) {}

    // An absent argument has no tensors.
    size_t Size() const { return IsList() ? list_->Size() : tensor_ != nullptr ? 1 : 0; }
    bool IsAbsent() const { return tensor_ == nullptr && list_ == nullptr; }
    bool IsList() const { return list_ != nullptr; }
    const aclTensor* operator[](size_t index) const { return IsList() ? (*list_)[index] : tensor_; }

    std::string Name() const { return name_; }
    std::string Name(size_t index) const { return IsList() ? Name() + "[" + std::to_string(index) + "]" : Name(); }

private:
    const char* name_;
    const aclTensor* tensor_ = nullptr;
    const aclTensorList* list_ = nullptr;
};

// aclDataType and ge::DataType give each dtype the same number.
inline aclDataType DtypeOf(const aclTensor* tensor) { return static_cast<aclDataType>(tensor->GetDataType()); }
inline aclDataType DtypeOf(const aclTensorList* list) { return DtypeOf((*list)[0]); }

inline int64_t ElementsOf(const aclTensor* tensor) { return tensor->GetViewShape().GetShapeSize(); }

std::string DtypeName(aclDataType dtype);
// 0 for a dtype that we do not know.
int64_t DtypeBytes(aclDataType dtype);
std::string ShapeText(const aclTensor* tensor);
bool IsDense(const aclTensor* tensor);

// CANN renumbers a kernel's arguments when a list is absent. So an absent list is passed as one empty tensor.
const aclTensorList* OrPlaceholder(const aclTensorList* list, aclDataType dtype);

}  // namespace ascendstep
