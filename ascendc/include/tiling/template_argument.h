// CANN has this header under two names.
#pragma once

#include "ascendc/host_api/tiling/template_argument.h"
