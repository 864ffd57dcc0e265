// The interface that came before aclnn. The simulator runs no operator through it, but the descriptors must work:
// torch_npu reads them to report the refusal, and aborts if it cannot destroy one.
#include <vector>

#include "acl/acl.h"
#include "acl/failure.h"

using namespace ascendstep;

namespace {

struct TensorDesc {
    aclDataType type;
    std::vector<int64_t> dims;
    aclFormat format;
};

// Only an operator would look inside a buffer or a set of attributes, so one handle stands for them all.
char opaque;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

aclError aclopCompileAndExecute(const char* opType) {
    return Guard(__func__,
                 [&] { Fail(ACL_ERROR_API_NOT_SUPPORT, "the ascendstep simulator has no operator ", opType); });
}

void* aclCreateTensorDesc(aclDataType type, int rank, const int64_t* dims, aclFormat format) {
    return new TensorDesc{type, {dims, dims + rank}, format};
}

void aclDestroyTensorDesc(const void* desc) { delete static_cast<const TensorDesc*>(desc); }
aclDataType aclGetTensorDescType(const void* desc) { return static_cast<const TensorDesc*>(desc)->type; }
aclFormat aclGetTensorDescFormat(const void* desc) { return static_cast<const TensorDesc*>(desc)->format; }
size_t aclGetTensorDescNumDims(const void* desc) { return static_cast<const TensorDesc*>(desc)->dims.size(); }

aclError aclGetTensorDescDimV2(const void* desc, size_t index, int64_t* length) {
    return Guard(__func__, [&] { Required(length, "dimSize") = static_cast<const TensorDesc*>(desc)->dims.at(index); });
}

void* aclCreateDataBuffer(void*, size_t) { return &opaque; }
aclError aclDestroyDataBuffer(const void*) { return ACL_SUCCESS; }
void* aclopCreateAttr() { return &opaque; }
void aclopDestroyAttr(const void*) {}
}
#pragma GCC visibility pop
