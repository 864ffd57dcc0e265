// Sums, maxima and minima.
#include <cmath>

#include "arithmetic.h"
#include "ascendstep/ascendc/reduce.h"
#include "runs.h"

namespace ascendstep::aicore {
namespace {

using AscendC::ReduceOrder;

constexpr uint32_t kMaxRepeatsOfReduceAll = 4095;

// Reduces each group of lanes to one value, as the chip does: neighbours first, in a binary tree. Each level of that
// tree is one loop over all repeats.
class Reducer {
public:
    Reducer(Core& core, Instruction& instruction, Op op, const Repeats& repeats, const Operand& src,
            uint32_t groupLanes)
        : core_(core),
          op_(op),
          repeats_(repeats),
          src_(OperandLayout::Of("src", src)),
          isHalf_(src.type == Type::kHalf) {
        if (op == Op::kAdd) core.accumulator.reset();
        if constexpr (kChecked) {
            const std::vector<Run> runs = FindRuns(repeats, {src_});
            TouchRuns(instruction, Mode::kRead, {src_}, 0, runs);
            for (const Run& run : runs) hasUndefined_ |= core.undefined.Any(src_.BitsAt(run.offsets[0], run.count));
        }
        thread_local std::vector<float> scratch;
        size_t count = repeats.count * repeats.lanes;
        scratch.resize(std::max(scratch.size(), 2 * count));
        results_ = leaves_ = Leaves(scratch.data());
        float* level = scratch.data() + count;
        for (uint32_t width = groupLanes; width > 1; width /= 2) {
            count /= 2;
            CombinePairs(op, level, results_, count);
            if (isHalf_) std::transform(level, level + count, level, [](float value) -> float { return half(value); });
            results_ = level;
            level += count;
        }
    }

    float Result(uint64_t group) const { return results_[group]; }

    // Combines the results of whole repeats, from first to last.
    float Total() const {
        float total = results_[0];
        for (uint64_t repeat = 1; repeat < repeats_.count; ++repeat) {
            const float value = results_[repeat];
            total = op_ == Op::kAdd ? total + value : op_ == Op::kMax ? Larger(value, total) : Smaller(value, total);
            if (isHalf_) total = half(total);
        }
        return total;
    }

    // Indices are stored as integers, of the values' width unless they stand alone.
    uint32_t BytesOf(ReduceOrder order) const {
        if (order == ReduceOrder::ORDER_ONLY_INDEX) return sizeof(uint32_t);
        return (order == ReduceOrder::ORDER_ONLY_VALUE ? 1 : 2) * src_.bits / kByteBits;
    }

    uint64_t BitsOfValue(float value) const { return isHalf_ ? BitsOf(half(value)) : BitsOf(value); }

    // Stores the result of these lanes, which are counted through all repeats.
    void Write(const Range& bytes, float result, const Range& lanes, ReduceOrder order) {
        const uint64_t value = BitsOfValue(result);
        const uint64_t index = order == ReduceOrder::ORDER_ONLY_VALUE ? 0 : FirstLaneWith(result, lanes) - lanes.begin;
        const bool indexLeads = order == ReduceOrder::ORDER_INDEX_VALUE || order == ReduceOrder::ORDER_ONLY_INDEX;
        const uint64_t indexFirst = order == ReduceOrder::ORDER_ONLY_INDEX ? index : index | value << src_.bits;
        const uint64_t bits = indexLeads ? indexFirst : value | index << src_.bits;
        std::memcpy(core_.At(bytes.begin), &bits, bytes.Size());
    }

    // A result of no lanes at all is undefined too.
    bool IsDefined(const Range& lanes) const {
        if (!kChecked) return true;
        bool hasLane = false;
        for (uint64_t lane = lanes.begin; lane < lanes.end; ++lane) {
            if (!IsOn(lane)) continue;
            if (!hasUndefined_) return true;
            const uint64_t offset = src_.Offset(lane / repeats_.lanes, lane % repeats_.lanes);
            if (core_.undefined.Any(src_.BitsAt(offset, 1))) return false;
            hasLane = true;
        }
        return hasLane;
    }

private:
    bool IsOn(uint64_t lane) const { return repeats_.IsOn(lane / repeats_.lanes, lane % repeats_.lanes); }

    // Returns every lane as a float. Those that are off hold a value that changes nothing.
    const float* Leaves(float* leaves) const {
        const size_t count = repeats_.count * repeats_.lanes;
        if (repeats_.isDense && !isHalf_ && repeats_.elements == count) {
            return reinterpret_cast<const float*>(core_.At(src_.place.address));
        }
        const float neutral = op_ == Op::kAdd ? -0.0f : op_ == Op::kMax ? -INFINITY : INFINITY;
        const bool hasMask = ~repeats_.mask[0] != 0 || (isHalf_ && ~repeats_.mask[1] != 0);
        std::fill(leaves + (hasMask ? 0 : repeats_.elements), leaves + count, neutral);
        const Loop load = isHalf_ ? FindCast(Type::kHalf, Type::kFloat) : FindCopy(sizeof(float));
        const OperandLayout floats = OperandLayout::Packed("leaves", {}, 32, repeats_.lanes);
        ForEachRun(repeats_, {src_, floats}, [&](const Run& run) {
            uint8_t* const to = reinterpret_cast<uint8_t*>(leaves) + run.offsets[1] / kByteBits;
            load({to, {core_.At(src_.place.address + run.offsets[0] / kByteBits)}, 0, run.count});
        });
        return leaves;
    }

    uint64_t FirstLaneWith(float result, const Range& lanes) const {
        for (uint64_t lane = lanes.begin; lane < lanes.end; ++lane) {
            if ((leaves_[lane] == result || std::isnan(leaves_[lane])) && IsOn(lane)) return lane;
        }
        return lanes.begin;
    }

    Core& core_;
    const Op op_;
    const Repeats& repeats_;
    const OperandLayout src_;
    const bool isHalf_;
    bool hasUndefined_ = false;
    const float* leaves_;
    const float* results_;
};

}  // namespace

void ReduceGroups(const Site& site, Op op, Group group, const Lanes& lanes, const Local& dst, uint32_t dstStride,
                  const Operand& src, ReduceOrder order) {
    Core& core = Core::Current();
    const Repeats repeats(core, site, lanes, src.bytes);
    Instruction instruction(core, site, PIPE_V);
    const uint32_t blockLanes = kBlockBytes / src.bytes;
    const uint32_t groupLanes = group == Group::kPair ? 2 : group == Group::kBlock ? blockLanes : repeats.lanes;
    RequireWholeRepeat(site, src.place);
    Reducer reducer(core, instruction, op, repeats, src, groupLanes);
    const uint64_t groups = repeats.lanes / groupLanes;
    const uint64_t resultBytes = reducer.BytesOf(order);
    instruction.RequireAligned("dst", dst.address, std::min(groups * resultBytes, kBlockBytes));

    RangeSet written;
    uint64_t nextRepeat = 0, nextGroup = 0;
    // A group with no lane on is not written.
    repeats.ForEachSpan(groupLanes, [&](uint64_t repeat, uint32_t lane, uint32_t) {
        const uint64_t start = src.place.address + repeat * src.repeatStride * kBlockBytes;
        if (repeat >= nextRepeat && written.Any({start, start + kBlockBytes})) FailOverlap(site, "src");
        nextRepeat = repeat + 1;
        const uint64_t number = repeat * groups + lane / groupLanes;
        if (number < nextGroup) return;
        nextGroup = number + 1;
        const uint64_t offset = (repeat * dstStride * groups + lane / groupLanes) * resultBytes;
        const Range bytes = instruction.Touch(Mode::kWrite, "dst", dst, offset, resultBytes);
        const Range members{number * groupLanes, nextGroup * groupLanes};
        reducer.Write(bytes, reducer.Result(number), members, order);
        core.undefined.Assign(BitsOfBytes(bytes), !reducer.IsDefined(members));
        if (dst.buffer == src.place.buffer) written.Assign(bytes, true);
    });
    instruction.Issue();
}

void ReduceAll(const Site& site, Op op, const Lanes& lanes, const Local& dst, const Operand& src, const Local& work,
               bool withIndex) {
    Core& core = Core::Current();
    const Repeats repeats(core, site, lanes, src.bytes, kMaxRepeatsOfReduceAll);
    RequireRange(site, "count", repeats.elements, 1, INT32_MAX, "skip the call when there is nothing to reduce");
    const ReduceOrder order = withIndex ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE;
    Instruction reduction(core, site, PIPE_V);
    RequireWholeRepeat(site, src.place);
    Reducer reducer(core, reduction, op, repeats, src, repeats.lanes);
    const float total = reducer.Total();

    // The count form of ReduceSum adds up in a register, which the scalar pipe then stores. The others keep a result
    // for each repeat in `work`.
    const bool usesRegister = op == Op::kAdd && lanes.isCount;
    // `work` may be the source, so whether the total is defined must be settled first.
    const Range all{0, repeats.count * repeats.lanes};
    const bool isDefined = reducer.IsDefined(all);
    if (!usesRegister) {
        reduction.RequireAligned("work", work.address);
        const uint64_t workBytes = repeats.count * (op == Op::kAdd ? 1 : 2) * src.bytes;
        core.undefined.Assign(BitsOfBytes(reduction.Touch(Mode::kWrite, "work", work, 0, workBytes)), true);
    }
    reduction.Issue();
    core.pipes.Order(PIPE_V, usesRegister ? PIPE_S : PIPE_V);

    Instruction store(core, site, usesRegister ? PIPE_S : PIPE_V);
    store.RequireAligned("dst", dst.address, reducer.BytesOf(order));
    const Range bytes = store.Touch(Mode::kWrite, "dst", dst, 0, reducer.BytesOf(order));
    reducer.Write(bytes, total, all, order);
    core.undefined.Assign(BitsOfBytes(bytes), !isDefined);
    store.Issue();
    if (usesRegister) {
        if (isDefined) core.accumulator = reducer.BitsOfValue(total);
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
