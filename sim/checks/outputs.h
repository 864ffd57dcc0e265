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

    // A kernel may also find an address in a tensor, and then only the allocation bounds it.
    bool IsInTensor(uint64_t pointer) const;

    // Checks a write that lies in `allocation`. `isToTensor` says that it is meant for one of the launch's tensors.
    void CheckWrite(const Site& site, const char* name, bool isToTensor, const Range& range,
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
