// The C_DT_* and C_FORMAT_* names, which template keys use.
#pragma once

#include "ascendc/host_api/tiling/template_argument.h"
