// Only graph mode has prototypes, so the macros of CANN's header are left out.
#pragma once

#include "graph/operator.h"
