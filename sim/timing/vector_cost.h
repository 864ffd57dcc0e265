// How long the vector unit takes over each repeat of an instruction.
#pragma once

#include <string_view>
#include <vector>

#include "range_map.h"

namespace ascendstep::aicore::timing {

// With no bank conflict. A repeat has `lanes` elements: 128 of 16 bits or 64 of 32.
double CyclesPerRepeat(std::string_view call, uint32_t lanes);

// Whether the operands, all contiguous and of one width, fight over UB's banks. That takes two cycles for each repeat.
bool HasBankConflict(const Range& dst, const std::vector<Range>& sources);

}  // namespace ascendstep::aicore::timing
