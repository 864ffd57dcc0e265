// Only graph mode reads an operator's prototype, so these macros accept one and drop it.
#pragma once

#include "graph/operator.h"

namespace ascendstep {

struct DroppedPrototype {
    constexpr DroppedPrototype Drop() const { return {}; }
};

}  // namespace ascendstep

#define REG_OP(opType) [[maybe_unused]] constexpr auto k##opType##Prototype = ::ascendstep::DroppedPrototype()
#define INPUT(...) Drop()
#define OPTIONAL_INPUT(...) Drop()
#define DYNAMIC_INPUT(...) Drop()
#define OUTPUT(...) Drop()
#define DYNAMIC_OUTPUT(...) Drop()
#define ATTR(...) Drop()
#define REQUIRED_ATTR(...) Drop()
#define DATATYPE(...) Drop()
#define OP_END_FACTORY_REG(opType) Drop();
