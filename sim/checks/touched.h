// A stretch of memory that an instruction reads or writes.
#pragma once

#include "history.h"

namespace ascendstep::aicore {

struct Touched {
    Range range;
    uint64_t start;  // Of the operand, for reports.
    const char* name;
    Mode mode;
    bool isGlobal;
    bool bypassesL2 = false;
};

}  // namespace ascendstep::aicore
