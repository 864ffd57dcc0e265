#include "timing/vector_cost.h"

#include <bitset>

namespace ascendstep::aicore::timing {
namespace {

// UB is three slabs of 64 KiB. Consecutive 32-byte blocks go to 16 bank groups in turn, so a repeat takes half of them.
// A bank is one group's part of one slab.
constexpr uint64_t kSlabBytes = 64 * 1024;
constexpr uint64_t kGroups = 16;
constexpr uint64_t kGroupBytes = 32;

using Groups = std::bitset<kGroups>;

Groups GroupsOfRepeat(uint64_t address) {
    const uint64_t twice = uint64_t{0xFF} << address / kGroupBytes % kGroups;
    return Groups(twice | twice >> kGroups);
}

uint64_t SlabOf(const Range& operand) { return (operand.begin + operand.Size() / 2) / kSlabBytes; }

}  // namespace

double CyclesPerRepeat(std::string_view call, uint32_t lanes) {
    const auto startsWith = [&](std::string_view prefix) { return call.substr(0, prefix.size()) == prefix; };
    if (call == "Div" || call == "Sqrt" || call == "Exp" || call == "Ln") return lanes / 32.0;
    // The least that it can be: a logarithm, a product and an exponential.
    if (call == "Power") return 2 * lanes / 32.0 + 1;
    if (call == "MulAddDst") return 2;
    if (call == "Gather") return lanes / 5.0;
    if (startsWith("BlockReduce")) return lanes == 128 ? 7 : 1;
    return startsWith("WholeReduce") || startsWith("Reduce") ? 7 : 1;
}

bool HasBankConflict(const Range& dst, const std::vector<Range>& sources) {
    Groups read, readInSlab;
    for (const Range& source : sources) {
        const Groups groups = GroupsOfRepeat(source.begin);
        if ((read & groups).any()) return true;
        read |= groups;
        if (SlabOf(source) == SlabOf(dst)) readInSlab |= groups;
    }
    // The chip delays the writes by one repeat if that keeps them out of the banks being read.
    const Groups written = GroupsOfRepeat(dst.begin);
    return (readInSlab & written).any() && (readInSlab & ~written).any();
}

}  // namespace ascendstep::aicore::timing
