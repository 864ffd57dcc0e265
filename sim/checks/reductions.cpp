#include <cmath>

#include "arithmetic.h"
#include "ascendstep/ascendc/reduce.h"
#include "lanes.h"

namespace ascendstep::aicore {
namespace {

using AscendC::ReduceOrder;

constexpr uint32_t kMaxRepeatsOfReduceAll = 4095;

// The reduction of some lanes.
struct Partial {
    float value = 0;
    uint32_t index = 0;
    bool isEmpty = true;
    bool isUndefined = false;
};

// Reads the source of a reduction, and combines its lanes as the chip does: neighbours first, in a binary tree.
class Reducer {
public:
    Reducer(Core& core, Instruction& instruction, Op op, const Repeats& repeats, const Operand& src)
        : core_(core), op_(op), repeats_(repeats), src_(Stream::Of("src", src)), isHalf_(src.type == Type::kHalf) {
        if (op == Op::kAdd) core.accumulator.reset();
        const std::vector<Run> runs = FindRuns(repeats, {src_});
        TouchRuns(instruction, Mode::kRead, {src_}, 0, runs);
        for (const Run& run : runs) hasUndefined_ |= core.undefined.Any(src_.BitsAt(run.offsets[0], run.count));
    }

    Partial Combine(const Partial& left, const Partial& right) const {
        if (left.isEmpty || right.isEmpty) return left.isEmpty ? right : left;
        Partial result = left;
        if (op_ == Op::kAdd) {
            const float sum = left.value + right.value;
            result.value = isHalf_ ? static_cast<float>(half(sum)) : sum;
        } else {
            const bool leftHolds = op_ == Op::kMax ? left.value >= right.value : left.value <= right.value;
            if (!leftHolds && !std::isnan(left.value)) result = right;
        }
        result.isUndefined = left.isUndefined || right.isUndefined;
        return result;
    }

    // `count` is a power of two.
    Partial Reduce(uint64_t repeat, uint32_t first, uint32_t count) {
        for (uint32_t i = 0; i < count; ++i) tree_[i] = Lane(repeat, first + i);
        for (uint32_t width = count / 2; width > 0; width /= 2) {
            for (uint32_t i = 0; i < width; ++i) tree_[i] = Combine(tree_[2 * i], tree_[2 * i + 1]);
        }
        return tree_[0];
    }

    // Indices are stored as integers, of the values' width unless they stand alone.
    uint32_t BytesOf(ReduceOrder order) const {
        if (order == ReduceOrder::ORDER_ONLY_INDEX) return sizeof(uint32_t);
        return (order == ReduceOrder::ORDER_ONLY_VALUE ? 1 : 2) * src_.bits / kByteBits;
    }

    uint64_t BitsOfValue(const Partial& result) const {
        return isHalf_ ? BitsOf(half(result.value)) : BitsOf(result.value);
    }

    void Write(const Range& bytes, const Partial& result, ReduceOrder order) {
        const uint64_t value = BitsOfValue(result);
        const uint64_t index = result.index;
        const bool indexLeads = order == ReduceOrder::ORDER_INDEX_VALUE || order == ReduceOrder::ORDER_ONLY_INDEX;
        const uint64_t indexFirst = order == ReduceOrder::ORDER_ONLY_INDEX ? index : index | value << src_.bits;
        const uint64_t bits = indexLeads ? indexFirst : value | index << src_.bits;
        std::memcpy(core_.ub + bytes.begin, &bits, bytes.Size());
        core_.undefined.Assign(BitsOfBytes(bytes), result.isUndefined || result.isEmpty);
    }

private:
    Partial Lane(uint64_t repeat, uint32_t lane) const {
        if (!repeats_.IsOn(repeat, lane)) return {};
        const Range bits = src_.BitsAt(src_.Offset(repeat, lane), 1);
        const uint8_t* element = core_.ub + bits.begin / kByteBits;
        const float value = isHalf_ ? static_cast<float>(Load<half>(element)) : Load<float>(element);
        return {value, lane, false, hasUndefined_ && core_.undefined.Any(bits)};
    }

    Core& core_;
    const Op op_;
    const Repeats& repeats_;
    const Stream src_;
    const bool isHalf_;
    bool hasUndefined_ = false;
    Partial tree_[kMaxLanes];
};

}  // namespace

void ReduceGroups(const Site& site, Op op, Group group, const Lanes& lanes, const Local& dst, uint32_t dstStride,
                  const Operand& src, ReduceOrder order) {
    Core& core = Core::Current();
    const Repeats repeats(core, site, lanes, src.bytes);
    Instruction instruction(core, site, PIPE_V);
    Reducer reducer(core, instruction, op, repeats, src);
    const uint32_t blockLanes = kBlockBytes / src.bytes;
    const uint32_t groupLanes = group == Group::kPair ? 2 : group == Group::kBlock ? blockLanes : repeats.lanes;
    const uint64_t groups = repeats.lanes / groupLanes;
    const uint64_t resultBytes = reducer.BytesOf(order);
    instruction.RequireAligned("dst", dst.address, std::min(groups * resultBytes, kBlockBytes));

    RangeSet written;
    std::vector<std::pair<Range, Partial>> results;
    for (uint64_t repeat = 0; repeat < repeats.count; ++repeat) {
        const uint64_t start = src.place.address + repeat * src.repeatStride * kBlockBytes;
        if (written.Any({start, start + kBlockBytes})) FailOverlap(site, "src");
        for (uint32_t i = 0; i < groups; ++i) {
            const Partial result = reducer.Reduce(repeat, i * groupLanes, groupLanes);
            if (result.isEmpty) continue;
            const uint64_t offset = (repeat * dstStride * groups + i) * resultBytes;
            results.emplace_back(instruction.Touch(Mode::kWrite, "dst", dst, offset, resultBytes), result);
            if (dst.buffer == src.place.buffer) written.Assign(results.back().first, true);
        }
    }
    instruction.Issue();
    for (const auto& [bytes, result] : results) reducer.Write(bytes, result, order);
}

void ReduceAll(const Site& site, Op op, const Lanes& lanes, const Local& dst, const Operand& src, const Local& work,
               bool withIndex) {
    Core& core = Core::Current();
    const Repeats repeats(core, site, lanes, src.bytes, kMaxRepeatsOfReduceAll);
    RequireRange(site, "count", repeats.elements, 1, INT32_MAX, "skip the call when there is nothing to reduce");
    const ReduceOrder order = withIndex ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE;
    Instruction reduction(core, site, PIPE_V);
    Reducer reducer(core, reduction, op, repeats, src);
    Partial total;
    for (uint64_t repeat = 0; repeat < repeats.count; ++repeat) {
        Partial partial = reducer.Reduce(repeat, 0, repeats.lanes);
        partial.index += repeat * repeats.lanes;
        total = reducer.Combine(total, partial);
    }

    // The count form of ReduceSum adds up in a register, which the scalar pipe then stores. The others keep a result
    // for each repeat in `work`.
    const bool usesRegister = op == Op::kAdd && lanes.isCount;
    if (!usesRegister) {
        reduction.RequireAligned("work", work.address);
        const uint64_t workBytes = repeats.count * (op == Op::kAdd ? 1 : 2) * src.bytes;
        core.undefined.Assign(BitsOfBytes(reduction.Touch(Mode::kWrite, "work", work, 0, workBytes)), true);
    }
    reduction.Issue();
    core.pipes.Order(PIPE_V, usesRegister ? PIPE_S : PIPE_V);

    Instruction store(core, site, usesRegister ? PIPE_S : PIPE_V);
    store.RequireAligned("dst", dst.address, reducer.BytesOf(order));
    reducer.Write(store.Touch(Mode::kWrite, "dst", dst, 0, reducer.BytesOf(order)), total, order);
    store.Issue();
    if (usesRegister) {
        if (!total.isUndefined) core.accumulator = reducer.BitsOfValue(total);
        core.pipes.Order(PIPE_S, PIPE_V);
        core.pipes.Order(PIPE_S, PIPE_MTE3);
    }
}

uint64_t ReadAccumulator(const Site& site) {
    if (const std::optional<uint64_t>& bits = Core::Current().accumulator) return *bits;
    Fail(rule::kUninitialised, site, {"reads a sum that the last reduction did not leave, or made from unwritten data"},
         {"call it after the count form of ReduceSum, over valid elements only"});
}

}  // namespace ascendstep::aicore
