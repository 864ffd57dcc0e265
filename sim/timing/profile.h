// How `ascendstep profile` hears of launches, in its own process or another: it names a folder in the environment, and
// each launch leaves a JSON file there. Only that command reads the files, and it deletes them.
#pragma once

#include "ascendstep/launch.h"

namespace ascendstep::aicore::timing {

// Null unless launches are being profiled.
const char* ProfileFolder();

// As sim::Run.
std::optional<std::string> RunProfiled(const sim::Launch& launch, const std::string& folder);

}  // namespace ascendstep::aicore::timing
