// Only graph mode has operators of this kind, so host code can name the class but not use one.
#pragma once

#include "graph/ascend_string.h"
#include "graph/ge_error_codes.h"
#include "graph/types.h"

namespace ge {
class Operator;
}
