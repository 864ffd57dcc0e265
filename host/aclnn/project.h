// A set of operators. Those of this library are one, and each folder that `ascendstep build` makes holds another.
#pragma once

#include <map>
#include <string>
#include <variant>

#include "aclnn/operator.h"
#include "register/tilingdata_base.h"

namespace ascendstep {

struct Project {
    // Empty for the operators that are linked in.
    std::string folder;
    std::map<std::string, Operator, std::less<>> operators;
    std::map<std::string, const optiling::TilingDef*> tilingData;
    // By the command that builds each: the kernel, or why there is none. LockTables guards it.
    mutable std::map<std::vector<std::string>, std::variant<Kernel, std::string>> kernels;
};

// Opens the folder's host code, the first time.
const Project& LoadProject(const std::string& folder);

// The kernel for this combination and key. One of a built project is compiled when it is first needed.
Kernel FindKernel(const Operator& op, size_t combination, uint64_t tilingKey);

void ForgetKernels(const Project& project);

// Opens a library locally and for good.
void* OpenLibrary(const std::string& file);

}  // namespace ascendstep
