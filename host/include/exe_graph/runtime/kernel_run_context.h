// What host code takes from CANN's header of this name.
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"
