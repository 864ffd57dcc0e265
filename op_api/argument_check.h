// The checks that specs ask for. They run in phase one, so a refused call has changed nothing.
#pragma once

#include <initializer_list>
#include <new>
#include <string>
#include <vector>

#include "aclnn/acl_meta.h"
#include "aclnn/opdev/op_errno.h"
#include "recent_error.h"
#include "tensor_argument.h"

namespace ascendstep {

enum class Access { kRead, kUpdate, kWrite };

struct BadArgument {
    aclnnStatus status;
    std::string message;
};

// Each method throws BadArgument. An absent optional operand passes every check.
class ArgumentCheck {
public:
    using Dtypes = std::initializer_list<aclDataType>;

    [[noreturn]] void Refuse(const std::string& message) const;

    void Present(const char* name, const void* pointer, const char* when = "") const;
    // No tensor of a list is null, and the list has a length that one launch can take.
    void ItemsPresent(const TensorArgument& operand) const;

    // The descriptor makes sense and suits its use. The tensors are noted for NoOverlap.
    void Layout(const TensorArgument& operand, Access access);
    void Dtype(const TensorArgument& operand, Dtypes allowed) const;
    void SameDtype(const TensorArgument& operand, const TensorArgument& leader) const;
    // The first tensor decides which of the two it is.
    void SameDtypeOrFloat32(const TensorArgument& operand, const TensorArgument& leader) const;
    void SameShape(const TensorArgument& operand, const TensorArgument& model) const;
    void Elements(const TensorArgument& operand, int64_t elements) const;
    void OnePer(const TensorArgument& operand, const TensorArgument& list) const;
    void PerGroupOf(const TensorArgument& operand, const TensorArgument& model) const;
    void MaskOf(const TensorArgument& mask, Access access, const char* maskedName, int64_t maskedElements) const;
    void NoOverlap();

    // Returns the number of elements.
    int64_t Shape(const char* name, const aclIntArray* shape) const;
    void OnePer(const char* name, uint64_t length, const TensorArgument& list) const;
    void Within(const char* name, double value, double low, double high) const;
    void Finite(const char* name, double value) const;
    void Finite(const char* name, const aclFloatArray* values) const;
    void OneOf(const char* name, aclDataType dtype, Dtypes allowed) const;

private:
    struct Extent {
        uintptr_t begin;
        uintptr_t end;
        bool written;
        const TensorArgument* operand;
        size_t index;
    };

    void WithinStorage(const TensorArgument& operand, size_t index) const;

    std::vector<Extent> extents_;
};

// Runs `plan(check)`, and turns what it throws into a status and a message.
template <typename Plan>
aclnnStatus Checked(const char* operatorName, const Plan& plan) {
    try {
        ArgumentCheck check;
        return plan(check);
    } catch (const BadArgument& bad) {
        SetRecentError(std::string(operatorName) + ": " + bad.message);
        return bad.status;
    } catch (const std::bad_alloc&) {
        return ACLNN_ERR_INNER;
    }
}

}  // namespace ascendstep
