#include "raw_stores.h"

#include "core.h"

namespace ascendstep::aicore {
namespace {

// These bound the memory and the time that a kernel with no raw stores pays.
constexpr uint64_t kMaxWatchedBytes = uint64_t{256} << 20;
constexpr uint64_t kMaxComparedInVain = uint64_t{1} << 30;

// A store may leave some of its bytes as they were, so a change counts for its whole word.
constexpr uint64_t kWordBytes = 4;
constexpr uint64_t kPageBytes = 4096;

// The name and the start of the tensor that an address is in, or else just after.
std::pair<const char*, uint64_t> TargetOfStore(const Grid& grid, uint64_t address,
                                               const std::optional<Allocation>& allocation) {
    if (grid.Workspace().Contains(address) || !allocation) return {"the workspace", grid.Workspace().begin};
    std::pair<const char*, uint64_t> nearest{"an allocation", allocation->begin};
    for (const sim::Extent& tensor : grid.launch.tensors) {
        const Range bytes = RangeOf(tensor);
        if (bytes.Contains(address)) return {tensor.name, bytes.begin};
        if (nearest.second <= bytes.begin && bytes.begin <= address) nearest = {tensor.name, bytes.begin};
    }
    return nearest;
}

}  // namespace

void RawStores::Watch(const Range& range) {
    if (comparedBytes_ > kMaxComparedInVain && !hasFound_) return;
    const auto copy = [&](const Range& part) {
        if (watchedBytes_ + part.Size() > kMaxWatchedBytes) return;
        copies_[part.begin].assign(HostPointer(part.begin), HostPointer(part.end));
        watchedBytes_ += part.Size();
    };
    watched_.ForEach(range, copy, false);
    watched_.Assign(range, true);
}

template <typename Visit>
void RawStores::ForEachCopy(const Range& range, Visit visit) {
    auto copy = copies_.upper_bound(range.begin);
    if (copy != copies_.begin()) --copy;
    for (; copy != copies_.end() && copy->first < range.end; ++copy) {
        const Range part = range.Within({copy->first, copy->first + copy->second.size()});
        if (part.begin < part.end) visit(part, copy->second.data() + (part.begin - copy->first));
    }
}

void RawStores::Check(Core& core, const Range& range) {
    const Range lines{LineOf(range.begin), LineOf(range.end + kLineBytes - 1)};
    ForEachCopy(lines, [&](const Range& part, uint8_t* copy) {
        const uint8_t* const memory = HostPointer(part.begin);
        Range changed;
        const auto endStore = [&] {
            if (changed.Size() == 0) return;
            const Range words{changed.begin / kWordBytes * kWordBytes, DivideUp(changed.end, kWordBytes) * kWordBytes};
            CheckStore(core, words.Within(part), changed);
        };
        for (uint64_t page = 0; page < part.Size(); page += kPageBytes) {
            const uint64_t bytes = std::min(kPageBytes, part.Size() - page);
            if (std::memcmp(memory + page, copy + page, bytes) == 0) continue;
            for (uint64_t at = page; at < page + bytes; ++at) {
                if (memory[at] == copy[at]) continue;
                const uint64_t address = part.begin + at;
                if (address / kWordBytes > DivideUp(changed.end, kWordBytes)) {
                    endStore();
                    changed.begin = address;
                }
                changed.end = address + 1;
            }
            std::memcpy(copy + page, memory + page, bytes);
        }
        endStore();
    });
}

void RawStores::NoteAnnouncedWrite(const Range& range) {
    ForEachCopy(range,
                [](const Range& part, uint8_t* copy) { std::memcpy(copy, HostPointer(part.begin), part.Size()); });
}

void RawStores::EndTurn(Core& core) {
    Check(core, {0, sim::kFirstDeviceAddress});
    mayBeFlushed_ = false;
    comparedBytes_ += watchedBytes_;
    if (comparedBytes_ > kMaxComparedInVain && !hasFound_) copies_.clear();
}

void RawStores::CheckStore(Core& core, const Range& words, const Range& changed) {
    hasFound_ = true;
    Grid& grid = core.grid;
    const std::optional<Allocation> allocation = FindAllocation(changed.begin);
    const auto target = TargetOfStore(grid, changed.begin, allocation);
    const char* const name = target.first;
    const uint64_t start = target.second;
    const Site site{calls_.insert(Join({"a raw pointer to ", name})).first->c_str(), {grid.launch.kernelName, 0}};
    if (allocation && !grid.Workspace().Contains(changed.begin)) {
        grid.outputs.CheckWrite(site, name, !grid.launch.tensors.empty(), changed, *allocation);
    }
    // The first epoch is the one that any flag of the scalar pipe orders.
    const Access store{site, grid.Phase(), 1, core.index, PIPE_S, Mode::kWrite};
    grid.history.ForEachRace(words, store, core.pipes, [&](const Range& part, const Access& earlier) {
        if (!earlier.IsRivalOf(store)) return;
        ReportCoreRace(site, Join({"writes bytes ", part.begin - start, " to ", part.end - start}), earlier);
    });
    for (uint64_t line = LineOf(words.begin); line < words.end; line += kLineBytes) {
        grid.scalarCaches.Check(words.Within({line, line + kLineBytes}), store, grid.history, core.pipes);
        if (mayBeFlushed_) grid.scalarCaches.Flush(core.index, grid.Phase(), line);
    }
    grid.history.Record(words, store);
    grid.outputs.NoteWrite(words);
}

}  // namespace ascendstep::aicore
