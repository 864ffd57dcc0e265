// OP_ADD(Class) registers an ops::OpDef under its class's name.
#pragma once

#include "acl/acl_base.h"
#include "register/op_def.h"

namespace ascendstep {

ACL_FUNC_VISIBILITY bool RegisterOpDef(const ops::OpDef& definition);

}  // namespace ascendstep

#define OP_ADD(opType, ...) \
    [[maybe_unused]] static const bool g_##opType##_added = ::ascendstep::RegisterOpDef(opType(#opType))
