#pragma once

#include "acl/failure.h"
#include "ascendstep/soc.h"

namespace ascendstep {

// Like FindSoc, but fails with the names that would do.
inline const Soc& SocNamed(const char* name) {
    if (const Soc* soc = FindSoc(name)) return *soc;
    std::string known;
    for (const Soc& soc : kSocs) known += Text(known.empty() ? "" : ", ", soc.name);
    Fail(ACL_ERROR_RT_SOC_VERSION, "there is no model of SoC \"", name, "\"; choose one of ", known);
}

}  // namespace ascendstep
