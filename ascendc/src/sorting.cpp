// Sort32 and MrgSort. Both are stable.
#include <numeric>

#include "arithmetic.h"
#include "ascendstep/ascendc/copy.h"
#include "ascendstep/ascendc/sort.h"
#include "runs.h"

namespace ascendstep::aicore {
namespace {

constexpr uint64_t kSortGroup = 32;
constexpr int kLists = 4;
constexpr int64_t kMaxListLength = 4095;

// Reads scores, and remembers whether any was undefined. If so, nothing that they order is defined.
class Scores {
public:
    Scores(const Core& core, const Operand& like) : core_(core), bytes_(like.bytes) {}

    // A NaN counts as the largest.
    float At(uint64_t address) {
        areUndefined = areUndefined || core_.undefined.Any(BitsOfBytes({address, address + bytes_}));
        const float score =
            bytes_ == sizeof(half) ? Widen(Load<half>(core_.At(address))) : Load<float>(core_.At(address));
        return score != score ? INFINITY : score;
    }

    bool areUndefined = false;

private:
    const Core& core_;
    const uint32_t bytes_;
};

// Returns how many records it took from each list.
std::array<uint16_t, kLists> MergeOnce(Core& core, const Site& site, Instruction& merge, const Operand& dst,
                                       std::array<Range, kLists> lists, const AscendC::MrgSort4Info& info) {
    Scores scores(core, dst);
    std::array<uint16_t, kLists> taken{};
    std::vector<uint64_t> order;
    for (bool stops = false; !stops;) {
        int best = -1;
        for (int list = 0; list < kLists; ++list) {
            if (lists[list].Size() == 0) continue;
            if (best < 0 || scores.At(lists[list].begin) > scores.At(lists[best].begin)) best = list;
        }
        if (best < 0) break;
        order.push_back(lists[best].begin);
        lists[best].begin += kRecordBytes;
        ++taken[best];
        stops = info.ifExhaustedSuspension && lists[best].Size() == 0;
    }
    const Range result = merge.Touch(Mode::kWrite, "dst", dst.place, 0, order.size() * kRecordBytes);
    for (size_t i = 0; i < order.size(); ++i) {
        if (result.Contains(order[i])) FailOverlap(site, "src");
        core.Move(result.begin + i * kRecordBytes, {order[i], order[i] + kRecordBytes});
    }
    if (scores.areUndefined) core.undefined.Assign(BitsOfBytes(result), true);
    return taken;
}

}  // namespace

void SortGroups(const Site& site, const Operand& dst, const Local& scores, const Local& indices, int64_t repeats) {
    RequireRange(site, "repeat count", repeats, 0, kMaxRepeats, "split the call");
    Core& core = Core::Current();
    Instruction sort(core, site, PIPE_V);
    sort.RequireAligned("dst", dst.place.address);
    sort.RequireAligned("src0", scores.address);
    sort.RequireAligned("src1", indices.address);
    const uint64_t count = repeats * kSortGroup;
    const Range values = sort.Touch(Mode::kRead, "src0", scores, 0, count * dst.bytes);
    const Range labels = sort.Touch(Mode::kRead, "src1", indices, 0, count * sizeof(uint32_t));
    const Range records = sort.Touch(Mode::kWrite, "dst", dst.place, 0, count * kRecordBytes);
    if (records.Overlaps(values) || records.Overlaps(labels)) FailOverlap(site, "a source");
    sort.Issue();

    std::memset(core.At(records.begin), 0, records.Size());
    core.undefined.Assign(BitsOfBytes(records), false);
    for (uint64_t first = 0; first < count; first += kSortGroup) {
        Scores read(core, dst);
        // Sorting by the negated score and then the place keeps equal scores in order.
        std::array<std::pair<float, uint64_t>, kSortGroup> keys;
        for (uint64_t i = first; i < first + kSortGroup; ++i)
            keys[i - first] = {-read.At(values.begin + i * dst.bytes), i};
        std::sort(keys.begin(), keys.end());
        const uint64_t start = records.begin + first * kRecordBytes;
        uint64_t at = start;
        for (const auto& [key, i] : keys) {
            core.Move(at, {values.begin + i * dst.bytes, values.begin + (i + 1) * dst.bytes});
            core.Move(at + sizeof(uint32_t),
                      {labels.begin + i * sizeof(uint32_t), labels.begin + (i + 1) * sizeof(uint32_t)});
            at += kRecordBytes;
        }
        if (read.areUndefined) core.undefined.Assign(BitsOfBytes({start, at}), true);
    }
}

void MergeLists(const Site& site, const Operand& dst, const Local (&lists)[kLists], const AscendC::MrgSort4Info& info) {
    if (info.validBit != 0b11 && info.validBit != 0b111 && info.validBit != 0b1111) {
        Fail(rule::kLimit, site, {"has validBit ", info.validBit}, {"use 3, 7 or 15, for 2, 3 or 4 lists"});
    }
    RequireRange(site, "repeat count", info.repeatTimes, 0, kMaxRepeats, "split the call");
    Core& core = Core::Current();
    Instruction merge(core, site, PIPE_V);
    merge.RequireAligned("dst", dst.place.address);
    const int used = __builtin_popcount(info.validBit);
    const uint64_t stride =
        std::accumulate(info.elementLengths, info.elementLengths + used, uint64_t{0}) * kRecordBytes;
    for (uint64_t repeat = 0; repeat < info.repeatTimes; ++repeat) {
        std::array<Range, kLists> bytes{};
        for (int list = 0; list < used; ++list) {
            RequireRange(site, "a list length of", info.elementLengths[list], 0, kMaxListLength, "merge in parts");
            merge.RequireAligned("src", lists[list].address, kRecordBytes);
            bytes[list] =
                merge.Touch(Mode::kRead, "src", lists[list], repeat * stride, info.elementLengths[list] * kRecordBytes);
        }
        core.merged = MergeOnce(core, site, merge, dst[repeat * stride / dst.bytes], bytes, info);
    }
    merge.Issue();
}

// Each pass merges four runs at a time into `work`, and copies them back.
void MergeGroups(const Site& site, const Operand& dst, const Local& work, int64_t groups) {
    Core& core = Core::Current();
    const uint64_t count = groups * kSortGroup, elements = kRecordBytes / dst.bytes;
    for (uint64_t run = kSortGroup; run < count; run *= kLists) {
        core.pipes.Order(PIPE_V, PIPE_V);
        uint64_t first = 0;
        for (; first + run < count; first += kLists * run) {
            AscendC::MrgSort4Info info;
            Local lists[kLists];
            for (uint64_t list = 0, at = first; list < kLists && at < count; ++list, at += run) {
                lists[list] = dst[at * elements].place;
                info.elementLengths[list] = std::min(run, count - at);
                info.validBit |= 1 << list;
            }
            MergeLists(site, dst.At(work)[first * elements], lists, info);
        }
        core.pipes.Order(PIPE_V, PIPE_V);
        CopyRows(site, dst.place, work, {1, std::min(first, count) * kRecordBytes});
    }
}

uint16_t MergedFrom(int list) { return Core::Current().merged[list]; }

}  // namespace ascendstep::aicore
