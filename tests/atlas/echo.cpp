// An aclnn operator that only describes its arguments, as a custom operator library would export it.
#include <sstream>
#include <type_traits>

#include "aclnn/opdev/common_types.h"

namespace {

std::ostringstream seen;

void Describe(const aclTensor* tensor) {
    seen << "dtype " << tensor->GetDataType() << " format " << tensor->GetViewFormat() << " shape";
    for (size_t i = 0; i < tensor->GetViewShape().GetDimNum(); ++i) seen << " " << tensor->GetViewShape()[i];
}

void Describe(const aclScalar* scalar) {
    const void* data = scalar->GetData();
    seen << "dtype " << scalar->GetDataType() << " ";
    if (scalar->GetDataType() == ge::DT_DOUBLE) seen << *static_cast<const double*>(data);
    if (scalar->GetDataType() == ge::DT_FLOAT) seen << *static_cast<const float*>(data);
    if (scalar->GetDataType() == ge::DT_INT64) seen << *static_cast<const int64_t*>(data);
    if (scalar->GetDataType() == ge::DT_BOOL) seen << *static_cast<const bool*>(data);
}

template <typename T>
void Describe(T value) {
    seen << value;
}

template <typename T>
void Line(T value) {
    if constexpr (std::is_pointer_v<T>) {
        if (value == nullptr) return void(seen << "null\n");
    }
    Describe(value);
    seen << "\n";
}

template <typename Array>
void ArrayLine(const Array* array) {
    if (array == nullptr) seen << "null";
    for (uint64_t i = 0; array != nullptr && i < array->Size(); ++i) {
        seen << (i == 0 ? "" : ", ");
        Describe((*array)[i]);
    }
    seen << "\n";
}

}  // namespace

// It refuses every call, with the description as its message.
extern "C" aclnnStatus aclnnEchoGetWorkspaceSize(const aclTensor* tensor, const aclTensorList* tensors,
                                                 const aclScalar* scalar, const aclScalarList* scalars,
                                                 const aclIntArray* ints, const aclFloatArray* floats,
                                                 const aclBoolArray* bools, char* text, aclDataType dtype, bool flag,
                                                 int8_t small, uint64_t large, float narrow, double wide, uint64_t*,
                                                 aclOpExecutor**) {
    seen.str("");
    Line(tensor);
    ArrayLine(tensors);
    Line(scalar);
    ArrayLine(scalars);
    ArrayLine(ints);
    ArrayLine(floats);
    ArrayLine(bools);
    Line(text);
    seen << dtype << " " << flag << " " << int{small} << " " << large << " " << narrow << " " << wide << "\n.";
    return 361001;
}

extern "C" aclnnStatus aclnnEcho(void*, uint64_t, aclOpExecutor*, aclrtStream) { return 361001; }

extern "C" const char* ascendstepGetRecentErrMsg() {
    static std::string message;
    message = seen.str();
    return message.c_str();
}
