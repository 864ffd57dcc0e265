// Which vector cores of a launch have a matrix core serving them.
//
// A matrix core enters the kernel too. At REGIST_MATMUL_OBJ it starts to serve its block's vector cores, and it returns
// when each of them has left the scope of that macro.
#pragma once

#include <map>
#include <optional>

#include "ascendstep/ascendc/base.h"

namespace ascendstep::aicore {

class MatrixCores {
public:
    // `flag` is the id of the MTE3_S flag that guards the core's message buffer.
    void Connect(const Site& site, uint32_t core, int8_t flag);
    void Disconnect(uint32_t core) { flags_[core].reset(); }
    int8_t FlagOf(const Site& site, uint32_t core) const;

    void RequireNotServing(const Site& site, uint32_t core) const;
    void NoteEnd(uint32_t core);

private:
    std::optional<Site> connectedAt_;
    std::optional<uint32_t> absentCore_;
    // Empty for a core that has left.
    std::map<uint32_t, std::optional<int8_t>> flags_;
};

}  // namespace ascendstep::aicore
