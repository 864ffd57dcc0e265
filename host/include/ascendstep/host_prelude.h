// `ascendstep build` precompiles this for host code, which leans on CANN's headers to bring all of it in.
#pragma once

#include <algorithm>
#include <array>
#include <cfloat>
#include <climits>
#include <cmath>
#include <functional>
#include <iostream>
#include <mutex>
#include <numeric>
#include <set>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "graph/utils/type_utils.h"
#include "register/op_def_registry.h"
#include "securec.h"
#include "tiling/platform/platform_ascendc.h"

using std::map;
using std::string;
using std::vector;

namespace AscendC {}
