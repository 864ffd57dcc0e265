// Transpose and TransDataTo5HD, which both turn 16 blocks at a time.
#include <bitset>

#include "arithmetic.h"
#include "ascendstep/ascendc/transpose.h"
#include "instruction.h"

namespace ascendstep::aicore {
namespace {

constexpr size_t kSide = AscendC::NCHW_CONV_ADDR_LIST_SIZE;

using Addresses = std::array<uint64_t, kSide>;

// Column j of the 16 source rows goes to row j of the result. Of 32-bit words, that takes two blocks.
template <typename Word>
void TurnRows(Core& core, const Addresses& dst, const Addresses& src) {
    constexpr size_t kColumns = std::min(kSide, kBlockBytes / sizeof(Word));
    constexpr size_t kRowBytes = kColumns * sizeof(Word);
    const auto bitsAt = [](uint64_t row, size_t column, size_t count) {
        return BitsOfBytes({row + column * sizeof(Word), row + (column + count) * sizeof(Word)});
    };
    Word turned[kSide * kColumns];
    std::bitset<kSide * kColumns> isUndefined;
    for (size_t i = 0; i < kSide; ++i) {
        for (size_t j = 0; j < kColumns; ++j) turned[j * kSide + i] = Load<Word>(core.At(src[i]), j);
        if (!core.undefined.Any(bitsAt(src[i], 0, kColumns))) continue;
        for (size_t j = 0; j < kColumns; ++j) isUndefined[j * kSide + i] = core.undefined.Any(bitsAt(src[i], j, 1));
    }
    for (size_t i = 0; i < kSide; ++i) {
        std::memcpy(core.At(dst[i]), turned + i * kColumns, kRowBytes);
        core.undefined.Assign(bitsAt(dst[i], 0, kColumns), false);
    }
    if (isUndefined.none()) return;
    for (size_t at = 0; at < isUndefined.size(); ++at) {
        if (isUndefined[at]) core.undefined.Assign(bitsAt(dst[at / kColumns], at % kColumns, 1), true);
    }
}

Addresses RowsFrom(uint64_t first) {
    Addresses rows;
    for (size_t i = 0; i < kSide; ++i) rows[i] = first + i * kBlockBytes;
    return rows;
}

}  // namespace

BlockList::BlockList(const Site& site, const uint64_t* addresses) {
    for (size_t i = 0; i < kSide; ++i) places[i] = PlaceOfRawAddress(site, addresses[i]);
}

BlockList::BlockList(const Site& site, const Local& addresses) {
    Core& core = Core::Current();
    Instruction load(core, site, PIPE_V);
    const Range bytes = load.Touch(Mode::kRead, "the addresses", addresses, 0, kSide * sizeof(uint64_t));
    load.Check();
    core.RequireDefined(site, "the addresses", addresses, bytes);
    for (size_t i = 0; i < kSide; ++i) places[i] = PlaceOfRawAddress(site, Load<uint64_t>(core.At(bytes.begin), i));
}

void TransposeTile(const Site& site, const Local& dst, const Local& src) {
    Core& core = Core::Current();
    Instruction transpose(core, site, PIPE_V);
    transpose.RequireAligned("src", src.address);
    transpose.RequireAligned("dst", dst.address);
    const Range source = transpose.Touch(Mode::kRead, "src", src, 0, kSide * kBlockBytes);
    const Range target = transpose.Touch(Mode::kWrite, "dst", dst, 0, kSide * kBlockBytes);
    if (source.Overlaps(target) && source.begin != target.begin) FailOverlap(site, "src");
    transpose.Issue();
    TurnRows<uint16_t>(core, RowsFrom(dst.address), RowsFrom(src.address));
}

void TransposeBlocks(const Site& site, uint32_t elementBytes, const BlockList& dst, const BlockList& src,
                     const AscendC::TransDataTo5HDParams& params) {
    Core& core = Core::Current();
    Instruction transpose(core, site, PIPE_V);
    // Of 8-bit elements, only one half of each block takes part.
    const uint64_t rowBytes = elementBytes == 1 ? kBlockBytes / 2 : kBlockBytes;
    const auto touch = [&](Mode mode, const char* name, const BlockList& list, uint64_t blocks, bool isHigh) {
        const uint64_t offset = blocks * kBlockBytes + (isHigh ? kBlockBytes - rowBytes : 0);
        Addresses rows;
        for (size_t i = 0; i < kSide; ++i) {
            transpose.RequireAligned(name, list.places[i].address);
            rows[i] = transpose.Touch(mode, name, list.places[i], offset, rowBytes).begin;
        }
        return rows;
    };
    const auto turn = elementBytes == 1   ? TurnRows<uint8_t>
                      : elementBytes == 2 ? TurnRows<uint16_t>
                                          : TurnRows<uint32_t>;
    for (uint64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
        // As on the chip, a lone repeat starts one stride in.
        const uint64_t steps = params.repeatTimes == 1 ? 1 : repeat;
        const Addresses from = touch(Mode::kRead, "srcList", src, steps * params.srcRepStride, params.srcHighHalf);
        turn(core, touch(Mode::kWrite, "dstList", dst, steps * params.dstRepStride, params.dstHighHalf), from);
    }
    transpose.Issue();
}

}  // namespace ascendstep::aicore
