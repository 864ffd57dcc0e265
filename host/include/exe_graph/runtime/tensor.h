// A tensor as tiling and inference see it.
#pragma once

#include <vector>

#include "compute_node_info.h"
#include "storage_shape.h"

namespace gert {

class Tensor : public StorageShape, public CompileTimeTensorDesc {
public:
    const StorageShape& GetShape() const { return *this; }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), GetDataType()); }

    // Null unless the OpDef declares the input ValueDepend or Scalar: any other is in device memory.
    const void* GetAddr() const { return hostValues.empty() ? nullptr : hostValues.data(); }
    template <typename T>
    const T* GetData() const {
        return static_cast<const T*>(GetAddr());
    }

    std::vector<uint64_t> hostValues;
};

}  // namespace gert
