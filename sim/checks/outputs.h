// What a launch may leave in global memory: nothing outside its tensors, and no garbage in them.
#pragma once

#include <memory>

#include "allocations.h"
#include "ascendstep/launch.h"
#include "reports.h"

namespace ascendstep::aicore {

class Outputs {
public:
    explicit Outputs(const sim::Launch& launch);

    // Checks a write that lies in `allocation`, through a pointer to `origin`.
    void CheckWrite(const Site& site, const char* name, uint64_t origin, const Range& range,
                    const Allocation& allocation) const;

    // Stored garbage does no harm in workspace, in padding, or if it is overwritten, unless something reads it first.
    // So `violation` waits for the launch's end.
    void NoteGarbage(const Range& range, uint32_t core, Violation violation);
    void NoteWrite(const Range& range);
    void ReportGarbage(const Range& workspace, Reports& reports) const;

    template <typename Visit>
    void ForEachGarbage(const Range& range, Visit visit) const {
        garbage_.ForEach(range, [&](const Range& part, const Source& source) {
            if (source) visit(part);
        });
    }

private:
    enum class Use : uint8_t { kUnknown, kTensor, kPadding };
    using Source = std::shared_ptr<const std::pair<uint32_t, Violation>>;

    Use UseOf(uint64_t address) const;

    RangeMap<Use> uses_;
    RangeMap<Source> garbage_;
    bool hasGarbage_ = false;
};

}  // namespace ascendstep::aicore
