// Small helpers of tiling functions.
#pragma once

#include "platform/soc_spec.h"
#include "register/op_impl_registry.h"

namespace Ops::Base {

// The chips with vector registers came after Atlas A3.
inline bool IsRegbaseSocVersion(const gert::ExtendedKernelContext*) { return false; }

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape kOneElement = {1};
    return shape.IsScalar() ? kOneElement : shape;
}

}  // namespace Ops::Base
