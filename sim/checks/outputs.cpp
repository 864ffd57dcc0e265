#include "outputs.h"

namespace ascendstep::aicore {

Outputs::Outputs(const sim::Launch& launch) {
    for (const sim::Extent& tensor : launch.tensors) {
        const Range bytes = RangeOf(tensor);
        const std::optional<Allocation> allocation = FindAllocation(bytes.begin);
        if (!allocation || !tensor.endsStorage) continue;
        // aclrtMalloc and torch_npu's allocator both add at least this much.
        const Range padding{bytes.end, WholeBlocks(bytes.end) + kBlockBytes};
        uses_.Update(padding.Within(*allocation), [](Use& use) { use = Use::kPadding; });
    }
    for (const sim::Extent& tensor : launch.tensors)
        uses_.Update(RangeOf(tensor), [](Use& use) { use = Use::kTensor; });
}

bool Outputs::IsInTensor(uint64_t pointer) const {
    return UseOf(pointer) != Use::kUnknown || UseOf(pointer - 1) == Use::kTensor;
}

void Outputs::CheckWrite(const Site& site, const char* name, bool isToTensor, const Range& range,
                         const Allocation& allocation) const {
    uses_.ForEach(range, [&](Range part, Use use) {
        const bool isWrong = use == Use::kUnknown && isToTensor;
        if (use == Use::kUnknown && !isToTensor) part.begin = std::max(part.begin, allocation.paddingBegin);
        if (use == Use::kTensor || part.begin >= part.end) return;
        Report(isWrong ? Severity::kWrong : Severity::kTolerated,
               {rule::kOutOfBounds,
                site,
                {"writes ", part.Size(), " bytes outside ", name,
                 isWrong ? ", in memory that may be another tensor's" : ", in the padding after its storage"},
                {isWrong ? "check the offset and the count; store a tail with DataCopyPad"
                         : "store the tail with DataCopyPad: a view of a larger tensor has no padding"}});
    });
}

void Outputs::NoteGarbage(const Range& range, uint32_t core, Violation violation) {
    const Source source = std::make_shared<Source::element_type>(core, std::move(violation));
    garbage_.Update(range, [&](Source& each) { each = source; });
    hasGarbage_ = true;
}

void Outputs::NoteWrite(const Range& range) {
    if (hasGarbage_) garbage_.Update(range, [](Source& source) { source = nullptr; });
}

void Outputs::ReportGarbage(const Range& workspace, Reports& reports) const {
    garbage_.ForEach({0, UINT64_MAX}, [&](const Range& part, const Source& source) {
        if (!source || workspace.Contains(part.begin) || UseOf(part.begin) == Use::kPadding) return;
        const std::optional<Allocation> allocation = FindAllocation(part.begin);
        if (allocation && part.begin >= allocation->paddingBegin) return;
        reports.Add(source->first, Severity::kWrong, source->second);
    });
}

Outputs::Use Outputs::UseOf(uint64_t address) const {
    Use found = Use::kUnknown;
    uses_.ForEach({address, address + 1}, [&](const Range&, Use use) { found = use; });
    return found;
}

}  // namespace ascendstep::aicore
