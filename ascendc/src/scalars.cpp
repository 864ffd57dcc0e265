// What the scalar unit reads and writes: single elements, tiling data and tensor lists.
#include "instruction.h"
#include "kernel_operator_list_tensor_intf.h"

namespace ascendstep::aicore {
namespace {

// An access to one element. A store to global memory must be carried out while this lives.
struct ScalarAccess {
    template <typename Place>
    ScalarAccess(Core& core, const Site& site, const Place& place, size_t bytes, const void* stored = nullptr)
        : instruction(core, site, PIPE_S),
          range(instruction.Touch(stored ? Mode::kWrite : Mode::kRead, "the element", place, 0, bytes)) {
        core.lastScalar = site;
        instruction.RequireAligned("the element", range.begin, bytes);
        if (stored && std::is_same_v<Place, Global>) instruction.WillStore(range, stored);
        instruction.Issue();
    }

    Instruction instruction;
    const Range range;
};

}  // namespace

void ReadScalar(const Site& site, const Local& place, void* value, size_t bytes) {
    Core& core = Core::Current();
    const Range range = ScalarAccess(core, site, place, bytes).range;
    core.RequireDefined(site, "the element", place, range);
    std::memcpy(value, core.At(range.begin), bytes);
}

void WriteScalar(const Site& site, const Local& place, const void* value, size_t bytes) {
    Core& core = Core::Current();
    const Range range = ScalarAccess(core, site, place, bytes, value).range;
    core.undefined.Assign(BitsOfBytes(range), false);
    std::memcpy(core.At(range.begin), value, bytes);
}

void ReadScalar(const Site& site, const Global& place, void* value, size_t bytes) {
    Core& core = Core::Current();
    const Range range = ScalarAccess(core, site, place, bytes).range;
    core.ForEachUnwritten(range, [&](const Range&) {
        Report(Severity::kUnsafe, {rule::kUninitialised,
                                   site,
                                   {"reads workspace that this launch has not written, or garbage that it stored"},
                                   {"write it first, with SyncAll in between if another core writes it"}});
    });
    std::memcpy(value, HostPointer(range.begin), bytes);
}

void WriteScalar(const Site& site, const Global& place, const void* value, size_t bytes) {
    const ScalarAccess store(Core::Current(), site, place, bytes, value);
    std::memcpy(HostPointer(store.range.begin), value, bytes);
}

void ReadTiling(const Site& site, void* data, const void* tiling, size_t bytes) {
    RequireReadable(site, tiling, bytes);
    Core::Current().NoteTiling(site, bytes);
    std::memcpy(data, tiling, bytes);
}

TensorList DecodeList(const Site& site, const void* data) {
    constexpr uint64_t kWord = sizeof(uint64_t);
    RequireReadable(site, data, 2 * kWord);
    const auto* words = static_cast<const uint64_t*>(data);
    RequireReadable(site, data, words[0]);
    TensorList list{words + 1, words + words[0] / kWord, static_cast<uint32_t>(words[1])};
    uint32_t lastIndex = 0;
    for (const uint64_t* record = list.records; record < list.pointers; ++list.size) {
        const auto rank = static_cast<uint32_t>(*record);
        lastIndex = *record >> 32;
        const bool hasFiller = rank == 0 && record + 1 < list.pointers && record[1] == UINT32_MAX;
        record += std::min<uint64_t>(uint64_t{1} + rank + hasFiller, list.pointers - record);
    }
    // Where the first record does not hold the count, the last one's index gives it.
    list.statedSize = words[1] >> 32 ? words[1] >> 32 : lastIndex + 1;
    RequireReadable(site, data, words[0] + list.size * kWord);
    return list;
}

uint32_t ListSize(const Site& site, const TensorList& list) {
    if (list.statedSize == list.size) return list.size;
    Fail(rule::kWrongOnChip, site, {"gives ", list.statedSize, " for this list of ", list.size, " tensors"},
         {"pass the number of tensors in the tiling data"});
}

void* ListEntry(const Site& site, const TensorList& list, uint32_t index) {
    if (index < list.size) return HostPointer(list.pointers[index]);
    Fail(rule::kOutOfBounds, site, {"asks for tensor ", index, " of a list of ", list.size}, {"check the index"});
}

void ListShape(const Site& site, const TensorList& list, uint32_t index, uint64_t* shape) {
    if (!shape) Fail(rule::kMisuse, site, {"has nowhere to put the shape"}, {"call SetShapeAddr first"});
    if (list.rank == 0) return;
    const uint64_t* record = list.records + uint64_t{index} * (1 + list.rank);
    if (record + list.rank >= list.pointers || static_cast<uint32_t>(record[0]) != list.rank) {
        Fail(rule::kWrongOnChip, site, {"takes every tensor to have the first one's rank, ", list.rank},
             {"pass the element counts in the tiling data"});
    }
    std::copy_n(record + 1, list.rank, shape);
}

}  // namespace ascendstep::aicore
