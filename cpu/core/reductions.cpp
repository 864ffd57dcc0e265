// Reductions, in the chip's order: neighbours first. Each level of that tree is one loop over all repeats.
#include <cmath>
#include <vector>

#include "runs.h"

namespace ascendstep::aicore {
namespace {

using AscendC::ReduceOrder;

class Tree {
public:
    // Reduces each `groupLanes` lanes to one value.
    Tree(Op op, const Lanes& lanes, const Operand& src, uint32_t groupLanes)
        : runs(lanes, src.bytes), op_(op), src_(src), isHalf_(src.type == Type::kHalf) {
        thread_local std::vector<float> scratch;
        size_t count = runs.repeats * runs.lanes;
        scratch.resize(std::max(scratch.size(), 2 * count));
        leaves_ = Leaves(scratch.data(), lanes.isCount && lanes.setsMask);
        results = leaves_;
        float* level = scratch.data() + count;
        for (uint32_t width = groupLanes; width > 1; width /= 2) {
            count /= 2;
            CombinePairs(op, level, results, count);
            if (isHalf_) std::transform(level, level + count, level, [](float value) -> float { return half(value); });
            results = level;
            level += count;
        }
    }

    float Total() const {
        float total = results[0];
        for (uint64_t repeat = 1; repeat < runs.repeats; ++repeat) {
            const float value = results[repeat];
            total = op_ == Op::kAdd ? total + value : op_ == Op::kMax ? Larger(value, total) : Smaller(value, total);
            if (isHalf_) total = half(total);
        }
        return total;
    }

    // Stores a result, and the index of its first occurrence from `firstLane` on if the order has one.
    void Write(uint8_t* dst, float value, uint64_t firstLane, ReduceOrder order) const {
        const uint64_t bits = isHalf_ ? BitsOf(half(value)) : BitsOf(value);
        if (order == ReduceOrder::ORDER_ONLY_VALUE) return void(std::memcpy(dst, &bits, src_.bytes));
        uint32_t index = 0;
        for (const float* leaf = leaves_ + firstLane; leaf[index] != value && !std::isnan(leaf[index]);) ++index;
        if (order == ReduceOrder::ORDER_ONLY_INDEX) return Store(dst, 0, index);
        const bool indexLeads = order == ReduceOrder::ORDER_INDEX_VALUE;
        std::memcpy(dst + (indexLeads ? src_.bytes : 0), &bits, src_.bytes);
        std::memcpy(dst + (indexLeads ? 0 : src_.bytes), &index, src_.bytes);
    }

    const Runs runs;
    const float* results;

private:
    // Every lane as a float. Those that are off hold a value that changes nothing.
    const float* Leaves(float* leaves, bool isDense) const {
        const size_t count = runs.repeats * runs.lanes;
        if (isDense && !isHalf_ && runs.elements == count) return reinterpret_cast<const float*>(BytesAt(src_.place));
        const float neutral = op_ == Op::kAdd ? -0.0f : op_ == Op::kMax ? -INFINITY : INFINITY;
        std::fill(leaves + (isDense ? runs.elements : 0), leaves + count, neutral);
        const Loop load = isHalf_ ? FindCast(Type::kHalf, Type::kFloat) : FindCopy(sizeof(float));
        runs.ForEach({&src_}, [&](uint64_t repeat, uint32_t lane, size_t length) {
            load({reinterpret_cast<uint8_t*>(leaves + repeat * runs.lanes + lane),
                  {runs.At(src_, repeat, lane)},
                  0,
                  length});
        });
        return leaves;
    }

    const Op op_;
    const Operand& src_;
    const bool isHalf_;
    const float* leaves_;
};

}  // namespace

void ReduceGroups(const Site&, Op op, Group group, const Lanes& lanes, const Local& dst, uint32_t dstStride,
                  const Operand& src, ReduceOrder order) {
    const uint32_t groupLanes =
        group == Group::kPair ? 2 : (group == Group::kBlock ? kBlockBytes : AscendC::ONE_REPEAT_BYTE_SIZE) / src.bytes;
    const Tree tree(op, lanes, src, groupLanes);
    const uint32_t groups = tree.runs.lanes / groupLanes;
    const uint32_t resultBytes = order == ReduceOrder::ORDER_ONLY_INDEX   ? sizeof(uint32_t)
                                 : order == ReduceOrder::ORDER_ONLY_VALUE ? src.bytes
                                                                          : 2 * src.bytes;
    // A group with no lane on is not written.
    tree.runs.ForEach({}, [&](uint64_t repeat, uint32_t lane, size_t count) {
        for (uint32_t i = lane / groupLanes; i * groupLanes < lane + count; ++i) {
            const uint64_t result = repeat * groups + i;
            tree.Write(BytesAt(dst) + (repeat * dstStride * groups + i) * resultBytes, tree.results[result],
                       result * groupLanes, order);
        }
    });
}

void ReduceAll(const Site&, Op op, const Lanes& lanes, const Local& dst, const Operand& src, const Local&,
               bool withIndex) {
    const Tree tree(op, lanes, src, AscendC::ONE_REPEAT_BYTE_SIZE / src.bytes);
    tree.Write(BytesAt(dst), tree.Total(), 0,
               withIndex ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE);
}

}  // namespace ascendstep::aicore
