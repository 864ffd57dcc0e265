// CANN has this header under more than one name.
#pragma once

#include "platform/platform_info.h"
