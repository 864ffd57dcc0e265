// The vector calls in which a lane's result comes from another lane, or from its position.
#include "ascendstep/ascendc/rearrange.h"

#include "arithmetic.h"
#include "runs.h"

namespace ascendstep::aicore {
namespace {

constexpr double kLargestExactFloat = 1 << 24;

Range BytesOfRun(const OperandLayout& layout, uint64_t offset, uint64_t count) {
    const Range bits = layout.BitsAt(offset, count);
    return {bits.begin / kByteBits, bits.end / kByteBits};
}

// Where each lane of a Gather reads, relative to its source.
std::vector<uint32_t> ReadOffsets(const Core& core, const Site& site, const OperandLayout& offsets, const Run& run) {
    const Range bytes = BytesOfRun(offsets, run.offsets[1], run.count);
    core.RequireDefined(site, offsets.name, offsets.place, bytes);
    std::vector<uint32_t> values(run.count);
    std::memcpy(values.data(), core.At(bytes.begin), bytes.Size());
    return values;
}

template <typename Word>
void GatherRun(Core& core, const Site& site, const Range& dst, const Local& src, uint32_t base,
               const std::vector<uint32_t>& offsets, Instruction& gather) {
    uint32_t lowest = UINT32_MAX, highest = 0, anyBits = 0;
    for (const uint32_t offset : offsets) {
        lowest = std::min(lowest, offset);
        highest = std::max(highest, offset);
        anyBits |= offset;
    }
    gather.RequireAligned("an offset, which counts bytes,", anyBits | base, sizeof(Word));
    const Range span = gather.Touch(Mode::kRead, "src", src, uint64_t{base} + lowest, highest - lowest + sizeof(Word));
    const uint64_t start = src.address + base;
    if (span.Overlaps(dst) || core.undefined.Any(BitsOfBytes(span))) {
        for (size_t i = 0; i < offsets.size(); ++i) {
            const Range element{start + offsets[i], start + offsets[i] + sizeof(Word)};
            if (element.Overlaps(dst)) FailOverlap(site, "src");
            core.Move(dst.begin + i * sizeof(Word), element);
        }
        return;
    }
    uint8_t* const to = core.At(dst.begin);
    const uint8_t* const from = core.At(start);
    size_t lane = 0;
    for (const uint32_t offset : offsets) Store(to, lane++, Load<Word>(from + offset));
    core.undefined.Assign(BitsOfBytes(dst), false);
}

// The bits of one repeat of a GatherMask. They decide where the data goes, so they must all be defined.
std::vector<bool> ReadPattern(Core& core, const Site& site, Instruction& gather, const Pattern& pattern,
                              uint64_t offset, uint32_t lanes) {
    // Each for four lanes: the even ones, the odd ones, each one alone, and all.
    static constexpr uint8_t kFixed[] = {0b0101, 0b1010, 0b0001, 0b0010, 0b0100, 0b1000, 0b1111};
    std::vector<bool> keeps(lanes);
    if (pattern.isFixed) {
        RequireRange(site, "pattern", pattern.fixed, 1, std::size(kFixed), "pass a tensor of bits for any other");
        for (uint32_t lane = 0; lane < lanes; ++lane) keeps[lane] = kFixed[pattern.fixed - 1] >> lane % 4 & 1;
        return keeps;
    }
    gather.RequireAligned("src1Pattern", pattern.bits.address);
    const uint64_t first =
        gather.Touch(Mode::kRead, "src1Pattern", pattern.bits, offset, DivideUp(lanes, kByteBits)).begin * kByteBits;
    gather.Check();
    core.RequireDefinedBits(site, "src1Pattern", pattern.bits, {first, first + lanes});
    for (uint32_t lane = 0; lane < lanes; ++lane) keeps[lane] = core.Bit(first + lane);
    return keeps;
}

}  // namespace

// CANN's routine writes the first block, whole, from the scalar pipe, and derives the rest on the vector pipe.
void FillWithIndices(const Site& site, const Operand& dst, double first, uint32_t count) {
    const uint64_t blockLanes = kBlockBytes / dst.bytes;
    if (dst.type == Type::kInt32 && (first < -kLargestExactFloat || first + blockLanes - 1 > kLargestExactFloat)) {
        Fail(rule::kWrongOnChip, site, {"passes its first values through float, which rounds them beyond 2^24"},
             {"start from 0, then use Adds"});
    }
    Core& core = Core::Current();
    core.mask = {};
    Instruction head(core, site, PIPE_S);
    head.RequireAligned("dst", dst.place.address);
    Range bytes = head.Touch(Mode::kWrite, "dst", dst.place, 0, kBlockBytes);
    head.Issue();
    core.pipes.Order(PIPE_S, PIPE_V);
    if (count > blockLanes) {
        Instruction rest(core, site, PIPE_V);
        bytes.end = rest.Touch(Mode::kWrite, "dst", dst.place, kBlockBytes, (count - blockLanes) * dst.bytes).end;
        rest.Issue();
    }
    WithType(Types<half, float, int16_t, int32_t>{}, dst.type, [&](auto zero) {
        using T = decltype(zero);
        using Wide = decltype(Widen(zero));
        for (uint64_t i = 0; i < bytes.Size() / sizeof(T); ++i) {
            Store(core.At(bytes.begin), i, static_cast<T>(static_cast<Wide>(first) + static_cast<Wide>(i)));
        }
        return true;
    });
    core.undefined.Assign(BitsOfBytes(bytes), false);
}

void GatherLanes(const Site& site, const Lanes& lanes, const Operand& dst, const Local& src, const Local& offsets,
                 uint32_t base) {
    Core& core = Core::Current();
    RequireWholeRepeat(site, src);
    const Repeats repeats(core, site, lanes, dst.bytes);
    // CANN's count form keeps its number of whole repeats in 8 bits.
    RequireRange(site, "count", repeats.elements, 0, (kMaxRepeats + 1) * repeats.lanes - 1, "split the call");
    const OperandLayouts layouts{OperandLayout::Of("dst", dst),
                                 OperandLayout::Packed("srcOffset", offsets, 32, repeats.lanes)};
    const std::vector<Run> runs = FindRuns(repeats, layouts);
    Instruction gather(core, site, PIPE_V);
    gather.RequireAligned("src", src.address);
    TouchRuns(gather, Mode::kRead, layouts, 1, runs);
    TouchRuns(gather, Mode::kWrite, layouts, 0, runs);
    gather.Check();  // A race on the offsets must be reported before anything that follows from their values.
    for (const Run& run : runs) {
        const auto gatherRun = dst.bytes == 2 ? GatherRun<uint16_t> : GatherRun<uint32_t>;
        gatherRun(core, site, BytesOfRun(layouts[0], run.offsets[0], run.count), src, base,
                  ReadOffsets(core, site, layouts[1], run), gather);
    }
    gather.Issue();
}

uint64_t CompactLanes(const Site& site, const Local& dst, const Operand& src, const Pattern& pattern,
                      uint32_t patternStride, uint32_t lanes, uint32_t repeats) {
    RequireWholeRepeat(site, src.place);
    RequireRange(site, "mask", lanes, 1, kUbBytes, "skip the call when there is nothing to gather");
    Core& core = Core::Current();
    core.mask.isCounter = false;
    Instruction gather(core, site, PIPE_V);
    gather.RequireAligned("dst", dst.address);
    gather.RequireAligned("src0", src.place.address);
    const OperandLayout source = OperandLayout::Of("src0", src);
    std::vector<Range> kept;
    for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
        const std::vector<bool> keeps =
            ReadPattern(core, site, gather, pattern, repeat * patternStride * kBlockBytes, lanes);
        for (uint32_t lane = 0; lane < lanes; ++lane) {
            const Range element =
                gather.Touch(Mode::kRead, "src0", src.place, source.Offset(repeat, lane) / kByteBits, src.bytes);
            if (keeps[lane]) kept.push_back(element);
        }
    }
    uint64_t at = gather.Touch(Mode::kWrite, "dst", dst, 0, kept.size() * src.bytes).begin;
    gather.Issue();
    for (const Range& element : kept) {
        if (element.Overlaps({dst.address, at})) FailOverlap(site, "src0");
        core.Move(at, element);
        at += src.bytes;
    }
    return kept.size();
}

void BroadcastToBlocks(const Site& site, int64_t repeats, const Operand& dst, const Local& src) {
    RequireRange(site, "repeat count", repeats, 0, kMaxRepeats, "split the call");
    constexpr uint64_t kBlocks = AscendC::DEFAULT_BLK_NUM;
    Core& core = Core::Current();
    RequireWholeRepeat(site, dst.place);
    Instruction broadcast(core, site, PIPE_V);
    broadcast.RequireAligned("src", src.address);
    broadcast.RequireAligned("dst", dst.place.address);
    const Range source = broadcast.Touch(Mode::kRead, "src", src, 0, repeats * kBlocks * dst.bytes);
    for (uint64_t i = 0; i < repeats * kBlocks; ++i) {
        const uint64_t offset = (i / kBlocks * dst.repeatStride + i % kBlocks * dst.blockStride) * kBlockBytes;
        const Range block = broadcast.Touch(Mode::kWrite, "dst", dst.place, offset, kBlockBytes);
        if (block.Overlaps(source)) FailOverlap(site, "src");
        const Range element{source.begin + i * dst.bytes, source.begin + (i + 1) * dst.bytes};
        const uint8_t* const value = core.At(element.begin);
        const uint32_t word = dst.bytes == 2 ? Load<uint16_t>(value) * 0x10001u : Load<uint32_t>(value);
        for (size_t lane = 0; lane < kBlockBytes / sizeof(word); ++lane) Store(core.At(block.begin), lane, word);
        core.undefined.Assign(BitsOfBytes(block), core.undefined.Any(BitsOfBytes(element)));
    }
    broadcast.Issue();
}

void GatherBlocks(const Site& site, int64_t repeats, const Operand& dst, const Local& src, const Local& offsets) {
    RequireRange(site, "repeat count", repeats, 0, kMaxRepeats, "split the call");
    constexpr uint64_t kBlocks = AscendC::DEFAULT_BLK_NUM;
    Core& core = Core::Current();
    Instruction gather(core, site, PIPE_V);
    gather.RequireAligned("dst", dst.place.address);
    gather.RequireAligned("offset", offsets.address);
    const Range table = gather.Touch(Mode::kRead, "offset", offsets, 0, repeats * kBlocks * sizeof(uint32_t));
    gather.Check();
    core.RequireDefined(site, "offset", offsets, table);
    for (uint64_t i = 0; i < repeats * kBlocks; ++i) {
        const uint64_t offset = i / kBlocks * dst.repeatStride + i % kBlocks * std::max(dst.blockStride, 1u);
        const Range from = gather.Touch(Mode::kRead, "src", src, Load<uint32_t>(core.At(table.begin), i), kBlockBytes);
        gather.RequireAligned("a block of src", from.begin);
        core.Move(gather.Touch(Mode::kWrite, "dst", dst.place, offset * kBlockBytes, kBlockBytes).begin, from);
    }
    gather.Issue();
}

}  // namespace ascendstep::aicore
