// CANN has this header under more than one name.
#pragma once

#include "tiling/platform/platform_ascendc.h"
