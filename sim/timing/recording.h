// What a launch did, pipe by pipe, with no times yet. It does not depend on the fitted parameters.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "ascendstep/ascendc/sync.h"
#include "ascendstep/soc.h"
#include "range_map.h"
#include "timing/l2_cache.h"
#include "timing/product_cost.h"

namespace ascendstep::aicore::timing {

// Numbers a moment in a core's work, for others to wait for. 0 is the core's start.
using Signal = uint32_t;

// The matrix core is accounted for as a fifth pipe of the vector core that it serves.
inline constexpr auto kMatrixPipe = static_cast<pipe_t>(kPipes);
inline constexpr int kAccounts = kPipes + 1;

struct Step {
    enum class Kind : uint8_t {
        kScalar,   // `amount` cycles
        kFetch,    // a trip to global memory, then `amount` cycles
        kVector,   // the start of an instruction, then `amount` cycles
        kRead,     // `amount` bytes
        kWrite,    // `amount` bytes
        kProduct,  // the core's next ProductWork, which the scalar pipe waits for
        kSet,      // `signal` comes when the pipe's earlier steps are complete
        kWait,     // for `signal`
        kSyncAll,  // for the other cores
    };

    Kind kind;
    uint32_t line;
    float amount;
    Signal signal;
    // The scalar pipe issues this step `callsSince` calls after the signal `issuedAfter`.
    Signal issuedAfter;
    uint32_t callsSince;
    // What it touches in global memory, as a stretch of the core's `rows`.
    uint32_t firstRows = 0;
    uint32_t endRows = 0;
};

struct CoreSteps {
    std::array<std::vector<Step>, kPipes> pipes;
    std::vector<GlobalRows> rows;
    std::vector<ProductWork> products;
    Signal signals = 1;
    uint64_t calls = 0;
    uint32_t matrixCore = 0;
};

// The totals of one call in the source, on one pipe, over all cores.
struct Line {
    Site site;
    pipe_t pipe;
    uint64_t count = 0;
    uint64_t bytes = 0;
    uint64_t repeats = 0;
    uint64_t conflictCycles = 0;
    double arithmeticCycles = 0;
};

struct Recording {
    explicit Recording(const Soc& chip) : soc(chip) {}

    uint32_t LineOf(const Site& site, pipe_t pipe) {
        const auto [entry, isNew] =
            lineIndex.try_emplace({site.caller.line, site.caller.file, site.call, pipe}, lines.size());
        if (isNew) lines.push_back({site, pipe});
        return entry->second;
    }

    const Soc& soc;
    std::deque<CoreSteps> cores;
    std::vector<Line> lines;
    std::map<std::tuple<int, const char*, const char*, pipe_t>, uint32_t> lineIndex;
    // Products then write zeros, which saves the host their arithmetic.
    bool skipsProducts = false;
    // Of global memory. The inputs are what was read before it was written.
    RangeSet read;
    RangeSet inputs;
    RangeSet written;
};

}  // namespace ascendstep::aicore::timing
