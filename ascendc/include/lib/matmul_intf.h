// CANN offers Matmul under both names.
#pragma once

#include "lib/matmul/matmul_intf.h"
