#include "core.h"

#include <cstdlib>
#include <memory>

namespace ascendstep::aicore {
namespace {

constexpr Range kSelectScratch{kUbBytes - 8 * 1024, kUbBytes};

thread_local Core* current = nullptr;

// Cores that run on one thread share it. It is never cleared: Core::undefined keeps what it held from being seen.
uint8_t* ThreadsUnifiedBuffer() {
    // A kernel may test the alignment of what GetPhyAddr gives.
    constexpr uintptr_t kAlignment = 64 * 1024;
    thread_local const std::unique_ptr<uint8_t[]> memory(new uint8_t[kRoutineMemory.end + kAlignment]);
    return HostPointer(DivideUp(reinterpret_cast<uintptr_t>(memory.get()), kAlignment) * kAlignment);
}

void ReportSharedScratch(const Site& select, const Site& user) {
    Report(Severity::kWrong, {rule::kLimit,
                              select,
                              {"overwrites the last 8 KiB of the Unified Buffer"},
                              user,
                              {"keeps data there"},
                              {"keep a kernel that calls Select within 184 KiB"}});
}

Violation UseOfGarbage(const Site& site, const char* name, const Local& tensor, const Range& bits) {
    return {
        rule::kUninitialised,
        site,
        {"uses bytes ", bits.begin / kByteBits - tensor.address, " to ", DivideUp(bits.end, kByteBits) - tensor.address,
         " of ", name, ", which were not written since InitBuffer or AllocTensor, or were computed from such bytes"},
        {"write them first, or use only the valid elements: DataCopyPad moves an exact length, where DataCopy "
         "rounds down to 32 bytes"}};
}

}  // namespace

Core::Core(Grid& owner, uint32_t number)
    : grid(owner),
      index(number),
      ub(ThreadsUnifiedBuffer()),
      recorder(owner.recording ? std::make_unique<timing::Recorder>(*owner.recording, owner) : nullptr),
      pipes(owner.switches.ignoredSync, recorder.get()) {
    current = this;
}

Core::~Core() { current = nullptr; }

bool Core::IsRunning() { return current != nullptr; }

Core& Core::Current() {
    if (current) return *current;
    std::fputs("ascendstep: Ascend C was called outside a kernel launch. Start the kernel with ICPU_RUN_KF.\n", stderr);
    std::exit(EXIT_FAILURE);
}

void Core::EndTurn() {
    grid.rawStores.EndTurn(*this);
    grid.scalarCaches.EndTurn(index);
}

void Core::RequireNothingLeftOver() const {
    pipes.RequireNoFlagSet();
    if (atomic) {
        Report(Severity::kWrong, {rule::kLeftOver,
                                  atomic->setBy,
                                  {"is still in force when the kernel ends"},
                                  {"call SetAtomicNone after the last atomic copy"}});
    }
}

void Core::RequireDefinedBits(const Site& site, const char* name, const Local& tensor, const Range& used) const {
    // Garbage may become a loop's bound or an address.
    undefined.ForEach(used,
                      [&](const Range& bits) { Report(Severity::kUnsafe, UseOfGarbage(site, name, tensor, bits)); });
}

void Core::NoteStore(const Site& site, const Local& tensor, const Range& bytes, uint64_t target) {
    undefined.ForEach(BitsOfBytes(bytes), [&](const Range& bits) {
        const Violation violation = UseOfGarbage(site, "src", tensor, bits);
        if (grid.switches.strict) return void(Report(Severity::kWrong, violation));
        const uint64_t shift = target - bytes.begin;
        grid.outputs.NoteGarbage({bits.begin / kByteBits + shift, DivideUp(bits.end, kByteBits) + shift}, index,
                                 violation);
    });
}

void Core::Move(uint64_t target, const Range& source) {
    std::memmove(ub + target, ub + source.begin, source.Size());
    const uint64_t shift = (target - source.begin) * kByteBits;
    std::vector<Range> moved;
    undefined.ForEach(BitsOfBytes(source), [&](const Range& bits) { moved.push_back(bits); });
    undefined.Assign(BitsOfBytes({target, target + source.Size()}), false);
    for (const Range& bits : moved) undefined.Assign({bits.begin + shift, bits.end + shift}, true);
}

void Core::NoteSelect(const Site& site) {
    select_ = {site, grid.Phase(), pipes.Epoch(PIPE_V), index, PIPE_V, Mode::kWrite};
    history.ForEachRace(kSelectScratch, select_, pipes, [&](const Range&, const Access& other) {
        if (other.pipe == PIPE_MTE2 || other.pipe == PIPE_MTE3) ReportSharedScratch(site, other.site);
    });
    undefined.ForEach(BitsOfBytes(kSelectScratch), [&](const Range& bits) { lostToSelect_.Assign(bits, true); }, false);
}

void Core::NoteUse(const Site& site, Mode mode, pipe_t pipe, const Range& bytes) {
    if (!bytes.Overlaps(kSelectScratch)) return;
    const bool isCopy = pipe == PIPE_MTE2 || pipe == PIPE_MTE3;
    const bool racesWithSelect = isCopy && !pipes.IsOrdered(PIPE_V, select_.epoch, pipe);
    if (racesWithSelect || (mode == Mode::kRead && lostToSelect_.Any(BitsOfBytes(bytes)))) {
        ReportSharedScratch(select_.site, site);
    }
    lostToSelect_.Assign(BitsOfBytes(bytes), false);
}

}  // namespace ascendstep::aicore
