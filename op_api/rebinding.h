// Gives a repeatable executor many new addresses in one call, which costs Python far less than a call for each.
// `addresses` is an array that the caller keeps for a whole call of an operator.
#pragma once

#include "aclnn/acl_meta.h"

extern "C" {

// The memory that a tensor covers, relative to the address of its first element.
struct AscendstepExtent {
    uint64_t slot;  // The index into `addresses`.
    int64_t begin;
    int64_t end;
    uint32_t alignment;
    // An input may be the very same tensor as an output only if they have the same number here.
    uint32_t twin;
};

// One tensor of an executor.
struct AscendstepBinding {
    uint64_t slot;
    uint64_t address;  // What the executor has now.
    void* descriptor;  // The aclTensor, or the aclTensorList that holds it.
    uint32_t index;    // As aclSetInputTensorAddr and its relatives count.
    int32_t item;      // The index in the list, or -1.
    uint32_t isOutput;
};

// Whether every tensor is present and aligned, and no output overlaps another tensor. It sorts `outputs`.
__attribute__((visibility("default"))) bool ascendstepCheckAddresses(const AscendstepExtent* inputs, size_t inputCount,
                                                                     AscendstepExtent* outputs, size_t outputCount,
                                                                     const uint64_t* addresses);

// Tells the executor of each address that has changed.
__attribute__((visibility("default"))) aclnnStatus ascendstepRebind(aclOpExecutor* executor,
                                                                    AscendstepBinding* bindings, size_t count,
                                                                    const uint64_t* addresses);
}
