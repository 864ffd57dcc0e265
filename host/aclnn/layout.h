// Where a tensor's elements lie, relative to its first one.
#pragma once

#include <cstdint>
#include <vector>

#include "aclnn/opdev/common_types.h"

namespace ascendstep {

class Layout {
public:
    // Fails for a negative dimension, a size that overflows, or elements that are not whole bytes.
    explicit Layout(const aclTensor& tensor);

    bool IsDense() const { return axes_.empty(); }
    size_t DenseBytes() const { return denseBytes_; }
    bool EndsStorage() const { return endsStorage_; }

    // Both fail unless all the elements lie in one allocation. Access returns where the host finds the first.
    void Check(int32_t device, const void* first) const;
    uint8_t* Access(int32_t device, const void* first) const;

    void Gather(const uint8_t* first, uint8_t* dense) const;
    void Scatter(const uint8_t* dense, uint8_t* first) const;

private:
    struct Axis {
        int64_t size;
        int64_t strideBytes;
    };

    const void* Lowest(const void* first) const;

    template <typename Visit>
    void ForEachRun(size_t axis, int64_t offset, Visit& visit) const;

    // The elements form dense runs of `runBytes_`, which these axes step through, outermost first.
    std::vector<Axis> axes_;
    int64_t runBytes_ = 0;
    int64_t denseBytes_ = 0;
    // Negative strides put some elements before the first.
    int64_t bytesBefore_ = 0;
    int64_t spanBytes_ = 0;
    bool endsStorage_ = false;
};

}  // namespace ascendstep
