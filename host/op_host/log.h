#pragma once

#include <string>

namespace ascendstep {

// The errors that host code has logged on this thread since the last call, each on a new line.
std::string TakeLoggedErrors();

}  // namespace ascendstep
