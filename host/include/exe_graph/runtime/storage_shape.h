// A shape as tiling sees it. In an aclnn call both of its forms are the tensor's view shape.
#pragma once

#include "shape.h"

namespace gert {

struct StorageShape {
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }

private:
    Shape origin_;
    Shape storage_;
    [[maybe_unused]] uint8_t reserved_[40] = {};
};

}  // namespace gert
