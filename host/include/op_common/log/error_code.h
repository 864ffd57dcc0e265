// Errors are reported here by their text, so the codes of CANN's header are left out.
#pragma once

#include "op_common/log/log.h"
