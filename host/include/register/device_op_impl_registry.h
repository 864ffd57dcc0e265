// Graph mode can run a tiling function on the device. An aclnn call always runs the host's.
#pragma once

#include "register/op_impl_registry.h"

#define DEVICE_IMPL_OP_OPTILING(opType) IMPL_OP(opType)
