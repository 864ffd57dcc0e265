#include "instruction.h"

#include "allocations.h"

namespace ascendstep::aicore {
namespace {

constexpr uint32_t kMaxRepeatedReads = 1 << 20;
constexpr size_t kMaxPolledAddresses = 128;  // Enough for a loop over a flag for each core.

std::string HowToOrder(pipe_t earlier, pipe_t later) {
    if (earlier == later) return Join({"put PipeBarrier<PIPE_", NameOf(later), ">() between the two"});
    const HardEvent event = EventBetween(earlier, later);
    const std::string flags = Join({"put SetFlag and WaitFlag<HardEvent::", NameOf(event), "> between the two"});
    switch (event) {
        case HardEvent::MTE2_V:
            return flags + ", or EnQue and DeQue of a VECIN queue";
        case HardEvent::V_MTE3:
            return flags + ", or EnQue and DeQue of a VECOUT queue";
        case HardEvent::V_MTE2:
            return flags + ", or FreeTensor and AllocTensor of a VECIN queue";
        case HardEvent::MTE3_V:
            return flags + ", or FreeTensor and AllocTensor of a VECOUT queue";
        default:
            return flags;
    }
}

bool CompilerOrders(pipe_t earlier, pipe_t later) {
    return earlier == PIPE_S || later == PIPE_S || (earlier == PIPE_V && later == PIPE_V);
}

// The kernel can go on if the access stays in `harmless`.
void RequireInside(const Site& site, Mode mode, const char* name, const Range& range, const Range& bounds,
                   const Range& harmless, const char* what) {
    const auto isIn = [&](const Range& outer) {
        return outer.begin <= range.begin && range.begin <= range.end && range.end <= outer.end;
    };
    if (isIn(bounds)) return;
    Report(isIn(harmless) ? Severity::kWrong : Severity::kFatal,
           {rule::kOutOfBounds,
            site,
            {Verb(mode), " ", name, " at bytes ", range.begin - bounds.begin, " to ", range.end - bounds.begin, " of ",
             what, " of ", bounds.Size(), " bytes"},
            {"check the offset and the count, above all for the last tile and the last core"}});
}

}  // namespace

void RequireReadable(const Site& site, const void* pointer, uint64_t bytes) {
    if (!pointer) Fail(rule::kOutOfBounds, site, {"is given a null pointer"}, {"check the kernel's arguments"});
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const std::optional<Range> allocation = FindAllocation(address);
    if (!allocation || bytes <= allocation->end - address) return;
    Fail(rule::kOutOfBounds, site, {"reads ", bytes, " bytes where there are ", allocation->end - address},
         {"make the host and the kernel agree on the layout"});
}

Instruction::Instruction(Core& core, const Site& site, pipe_t pipe) : core_(core), site_(site), pipe_(pipe) {
    touched_.reserve(4);
}

Instruction::~Instruction() {
    for (const Touched& touched : touched_) {
        if (touched.isGlobal && touched.mode != Mode::kRead) core_.grid.rawStores.NoteAnnouncedWrite(touched.range);
    }
}

Range Instruction::Touch(Mode mode, const char* name, const Local& tensor, uint64_t offset, uint64_t bytes) {
    const Range range{tensor.address + offset, tensor.address + offset + bytes};
    RequireInside(site_, mode, name, range, core_.buffers.BoundsOf(site_, name, tensor), {0, kUbBytes}, "a UB buffer");
    core_.NoteUse(site_, mode, pipe_, range);
    Add({range, tensor.address, name, mode, false});
    return range;
}

Range Instruction::Touch(Mode mode, const char* name, const Global& tensor, uint64_t offset, uint64_t bytes) {
    const Range range{tensor.address + offset, tensor.address + offset + bytes};
    const Range workspace = core_.grid.Workspace();
    const bool isWorkspace = workspace.Contains(tensor.origin);
    std::optional<Allocation> bounds =
        isWorkspace ? Allocation{workspace, workspace.end} : FindAllocation(tensor.origin);
    if (!bounds) bounds = FindAllocation(range.begin);
    if (!bounds) {
        Fail(rule::kOutOfBounds, site_, {Verb(mode), " ", name, " at an address that is in no global allocation"},
             {"check the pointer given to SetGlobalBuffer: it must lie in memory from GmAlloc or aclrtMalloc"});
    }
    RequireInside(site_, mode, name, range, *bounds, mayOverrun_ ? Range{bounds->begin, UINT64_MAX} : *bounds,
                  "a global allocation");
    if (range.end > bounds->end) reachableEnd_ = bounds->end;
    const Range reached = range.Within(*bounds);
    if (range.begin >= bounds->end && bytes > 0) return range;
    if (mode != Mode::kRead && !isWorkspace && range.end <= bounds->end) {
        const Outputs& outputs = core_.grid.outputs;
        outputs.CheckWrite(site_, name, outputs.IsInTensor(tensor.origin), range, *bounds);
    }
    core_.grid.rawStores.Check(core_, reached);
    Add({reached, tensor.origin, name, mode, true, tensor.bypassesL2});
    return range;
}

Range Instruction::Reachable(const Range& global) const {
    return {std::min(global.begin, reachableEnd_), std::min(global.end, reachableEnd_)};
}

void Instruction::RequireAligned(const char* name, uint64_t address, uint64_t unit) const {
    if (address % unit == 0) return;
    Fail(rule::kMisaligned, site_, {"has ", name, " starting ", address % unit, " bytes past a multiple of ", unit},
         {"round the offset to a multiple of ", unit, " bytes"});
}

void Instruction::Check() {
    for (const Touched& touched : touched_) {
        HistoryFor(touched).ForEachRace(touched.range, AccessFor(touched), core_.pipes,
                                        [&](const Range& part, const Access& other) { OnRace(touched, part, other); });
    }
}

void Instruction::Record() {
    if (core_.recorder) core_.recorder->Issue(site_, pipe_, touched_);
    for (const Touched& touched : touched_) {
        const Access access = AccessFor(touched);
        if (touched.isGlobal) {
            const bool isRepeat = std::any_of(repeats_.begin(), repeats_.end(), [&](const Range& repeat) {
                return repeat.begin <= touched.range.begin && touched.range.end <= repeat.end;
            });
            core_.grid.scalarCaches.Check(touched.range, access, core_.grid.history, core_.pipes, isRepeat);
            if (touched.mode == Mode::kWrite) core_.grid.outputs.NoteWrite(touched.range);
            RequireProgress(touched);
        }
        HistoryFor(touched).Record(touched.range, access);
    }
}

void Instruction::Add(const Touched& touched) {
    if (!touched_.empty()) {
        Touched& last = touched_.back();
        const bool continues = last.range.begin <= touched.range.begin && touched.range.begin <= last.range.end;
        if (continues && last.name == touched.name && last.mode == touched.mode) {
            last.range.end = std::max(last.range.end, touched.range.end);
            return;
        }
    }
    touched_.push_back(touched);
}

Access Instruction::AccessFor(const Touched& touched) const {
    return {site_, core_.grid.Phase(), core_.pipes.Epoch(pipe_), core_.index, pipe_, touched.mode};
}

History& Instruction::HistoryFor(const Touched& touched) const {
    return touched.isGlobal ? core_.grid.history : core_.history;
}

void Instruction::OnRace(const Touched& touched, const Range& part, const Access& earlier) {
    const bool isSameCore = earlier.core == core_.index;
    if (isSameCore && core_.grid.switches.autoSync && CompilerOrders(earlier.pipe, pipe_)) {
        return core_.pipes.Order(earlier.pipe, pipe_);
    }
    const std::string what =
        Join({Verb(touched.mode), " bytes ", part.begin - touched.start, " to ", part.end - touched.start, " of ",
              touched.name, touched.isGlobal ? " in global memory" : " in UB", ", on pipe ", NameOf(pipe_)});
    if (!isSameCore) {
        const bool isRepeat = touched.mode == Mode::kWrite && earlier.mode == Mode::kWrite && LeavesUnchanged(part);
        if (isRepeat && !repeats_.empty() && repeats_.back().end == part.begin) {
            repeats_.back().end = part.end;
        } else if (isRepeat) {
            repeats_.push_back(part);
        }
        return ReportCoreRace(site_, what, earlier, isRepeat);
    }
    const bool isWaived = Report(
        Severity::kWrong,
        {rule::kPipeRace,
         site_,
         {what},
         earlier.site,
         {Verb(earlier.mode), " them on pipe ", NameOf(earlier.pipe), ", and may not have finished"},
         {HowToOrder(earlier.pipe, pipe_), CompilerOrders(earlier.pipe, pipe_) ? ", since auto-sync is off" : ""}});
    // The kernel goes on as if it had been mended, so that one missing wait is one report.
    if (!isWaived) core_.pipes.Order(earlier.pipe, pipe_);
}

bool Instruction::LeavesUnchanged(const Range& global) const {
    bool holdsGarbage = false;
    core_.grid.outputs.ForEachGarbage(global, [&](const Range&) { holdsGarbage = true; });
    uint64_t same = 0;
    for (const auto& [range, values] : stores_) {
        if (!range.Overlaps(global)) continue;
        const Range part = range.Within(global);
        const uint8_t* stored = static_cast<const uint8_t*>(values) + (part.begin - range.begin);
        if (std::memcmp(HostPointer(part.begin), stored, part.Size()) == 0) same += part.Size();
    }
    return !holdsGarbage && same == global.Size();
}

// Cores take turns, so one that polls for another's write would spin for ever. Writing its own flag again
// on each turn is no progress either.
void Instruction::RequireProgress(const Touched& touched) {
    if (core_.recentAddresses.size() > kMaxPolledAddresses) core_.recentAddresses.clear();
    const bool isRepeat = !core_.recentAddresses.insert(touched.range.begin).second;
    core_.repeatedReads = isRepeat ? core_.repeatedReads + (touched.mode == Mode::kRead) : 0;
    if (core_.repeatedReads < kMaxRepeatedReads) return;
    Fail(rule::kDeadlock, site_,
         {"has read the same few addresses ", kMaxRepeatedReads, " times in a row, as if waiting for a write"},
         {"wait for other cores with SyncAll"});
}

}  // namespace ascendstep::aicore
