// CANN has this header under more than one name.
#pragma once

#include "platform/platform_infos_def.h"
