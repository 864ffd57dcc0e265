// The vector calls, but for the reductions.
#include <vector>

#include "runs.h"

namespace ascendstep::aicore {
namespace {

// A block stride of 0 is how a kernel broadcasts. One loop over a repeat is much faster than eight over its blocks.
void RunWithGatheredBlocks(Loop loop, const Runs& runs, const Operand& dst, const Operand& src0, const Operand& src1) {
    const uint32_t blockLanes = kBlockBytes / src1.bytes;
    alignas(64) uint8_t gathered[AscendC::ONE_REPEAT_BYTE_SIZE];
    runs.ForEach({}, [&](uint64_t repeat, uint32_t lane, size_t count) {
        for (uint32_t first = 0; first < lane + count; first += blockLanes) {
            std::memcpy(gathered + first * src1.bytes, runs.At(src1, repeat, first), kBlockBytes);
        }
        loop({runs.At(dst, repeat, lane), {runs.At(src0, repeat, lane), gathered + lane * src1.bytes}, 0, count});
    });
}

void RunLoop(Loop loop, const Lanes& lanes, const Operand& dst, const Operand* src0, const Operand* src1,
             uint64_t scalar = 0, uint8_t option = 0) {
    const Runs runs(lanes, std::max(dst.bytes, src0 ? src0->bytes : 0));
    if (src1 && src1->blockStride != 1 && src0->blockStride == 1 && dst.blockStride == 1) {
        return RunWithGatheredBlocks(loop, runs, dst, *src0, *src1);
    }
    runs.ForEach({&dst, src0, src1}, [&](uint64_t repeat, uint32_t lane, size_t count) {
        const auto at = [&](const Operand* operand) { return operand ? runs.At(*operand, repeat, lane) : nullptr; };
        Stretch stretch{at(&dst), {at(src0), at(src1)}, scalar, count, option};
        const uint8_t*& src = stretch.src[0];
        if (!src0 || src0->bytes == dst.bytes || src + count * src0->bytes <= stretch.dst ||
            stretch.dst + count * dst.bytes <= src) {
            return loop(stretch);
        }
        // The loops are vectorised, and so right in place only for equal widths.
        const std::vector<uint8_t> copy(src, src + count * src0->bytes);
        src = copy.data();
        loop(stretch);
    });
}

template <typename Visit>
void WithWord(uint32_t bytes, Visit visit) {
    bytes == 2 ? visit(uint16_t{}) : visit(uint32_t{});
}

}  // namespace

void Compute(const Site&, Op op, const Lanes& lanes, const Operand& dst, const Operand& src, uint64_t scalar) {
    RunLoop(FindFormula(op, dst.type, src.type).loop, lanes, dst, &src, nullptr, scalar);
}

void Compute(const Site&, Op op, const Lanes& lanes, const Operand& dst, const Operand& src0, const Operand& src1) {
    RunLoop(FindFormula(op, dst.type, src0.type).loop, lanes, dst, &src0, &src1);
}

void Convert(const Site&, AscendC::RoundMode mode, const Lanes& lanes, const Operand& dst, const Operand& src) {
    RunLoop(FindCast(src.type, dst.type), lanes, dst, &src, nullptr, 0, static_cast<uint8_t>(mode));
}

void Fill(const Site&, const Lanes& lanes, const Operand& dst, uint64_t scalar) {
    RunLoop(FindFill(dst.bytes), lanes, dst, nullptr, nullptr, scalar);
}

void CopyLanes(const Site&, const Lanes& lanes, const Operand& dst, const Operand& src) {
    RunLoop(FindCopy(dst.bytes), lanes, dst, &src, nullptr);
}

void CompareLanes(const Site&, AscendC::CMPMODE mode, const Lanes& lanes, const Local& dst, const Operand& src0,
                  const Second& src1) {
    const Loop loop = FindCompare(mode, src0.type);
    Runs runs(lanes, src0.bytes);
    runs.IgnoreMask();
    runs.ForEach({&src0, src1.tensor}, [&](uint64_t repeat, uint32_t lane, size_t count) {
        const uint8_t* second = src1.tensor ? runs.At(*src1.tensor, repeat, lane) : nullptr;
        loop({BytesAt(dst) + (repeat * runs.lanes + lane) / 8,
              {runs.At(src0, repeat, lane), second},
              src1.scalar,
              count});
    });
}

void SelectLanes(const Site&, AscendC::SELMODE mode, const Lanes& lanes, const Operand& dst, const Local& bits,
                 const Operand& src0, const Second& src1) {
    const Loop loop = FindSelect(dst.bytes);
    const Runs runs(lanes, dst.bytes);
    runs.ForEach({&dst, &src0, src1.tensor}, [&](uint64_t repeat, uint32_t lane, size_t count) {
        const uint64_t bit = (mode == AscendC::SELMODE::VSEL_CMPMASK_SPR ? 0 : repeat * runs.lanes) + lane;
        const uint8_t* second = src1.tensor ? runs.At(*src1.tensor, repeat, lane) : nullptr;
        loop({runs.At(dst, repeat, lane),
              {runs.At(src0, repeat, lane), second, BytesAt(bits) + bit / 8},
              src1.scalar,
              count,
              static_cast<uint8_t>(bit % 8)});
    });
}

void FillWithIndices(const Site&, const Operand& dst, double first, uint32_t count) {
    const Runs runs(Lanes::Count(std::max<uint64_t>(count, kBlockBytes / dst.bytes)), dst.bytes);
    WithType(Types<half, float, int16_t, int32_t>{}, dst.type, [&](auto zero) {
        auto* const indices = reinterpret_cast<decltype(zero)*>(BytesAt(dst.place));
        const auto start = static_cast<decltype(Widen(zero))>(first);
        for (int32_t i = 0, end = runs.elements; i < end; ++i) indices[i] = start + i;
        return true;
    });
}

void GatherLanes(const Site&, const Lanes& lanes, const Operand& dst, const Local& src, const Local& offsets,
                 uint32_t base) {
    const Runs runs(lanes, dst.bytes);
    const uint8_t* const start = BytesAt(src) + base;
    runs.ForEach({&dst}, [&](uint64_t repeat, uint32_t lane, size_t count) {
        const auto* offset = reinterpret_cast<const uint32_t*>(BytesAt(offsets)) + repeat * runs.lanes + lane;
        uint8_t* const to = runs.At(dst, repeat, lane);
        WithWord(dst.bytes, [=](auto word) {
            for (size_t i = 0; i < count; ++i) Store(to, i, Load<decltype(word)>(start + offset[i]));
        });
    });
}

void BroadcastToBlocks(const Site&, int64_t repeats, const Operand& dst, const Local& src) {
    constexpr int64_t kBlocks = AscendC::DEFAULT_BLK_NUM;
    WithWord(dst.bytes, [&](auto word) {
        using Word = decltype(word);
        for (int64_t i = 0; i < repeats * kBlocks; ++i) {
            const uint64_t block = i / kBlocks * dst.repeatStride + i % kBlocks * dst.blockStride;
            std::fill_n(reinterpret_cast<Word*>(BytesAt(dst.place) + block * kBlockBytes), kBlockBytes / sizeof(Word),
                        Load<Word>(BytesAt(src), i));
        }
    });
}

void TransposeTile(const Site&, const Local& dst, const Local& src) {
    constexpr size_t kSide = 16;
    uint16_t tile[kSide * kSide];
    for (size_t i = 0; i < kSide * kSide; ++i) tile[i] = Load<uint16_t>(BytesAt(src), i % kSide * kSide + i / kSide);
    std::memcpy(BytesAt(dst), tile, sizeof(tile));
}

}  // namespace ascendstep::aicore
