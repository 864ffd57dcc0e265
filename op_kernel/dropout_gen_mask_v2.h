#pragma once

#include "elementwise/tile.h"
#include "elementwise/words.h"
#include "generated/dropout_gen_mask_v2_arguments.h"

#ifdef ASCENDSTEP_SIMD
#include "cpu/philox_unit.h"
#else
#include "elementwise/philox_unit.h"
#endif

namespace ascendstep {

constexpr uint32_t kMultiplier0 = 0xD2511F53;
constexpr uint32_t kMultiplier2 = 0xCD9E8D57;

struct PhiloxKey {
    __aicore__ inline PhiloxKey Next() const { return {word0 + 0x9E3779B9U, word1 + 0xBB67AE85U}; }

    uint32_t word0;
    uint32_t word1;
};

// Only the first word of the counter differs within a tile, and it takes three rounds to reach the other three. Until
// then they are scalars, which join the key in what each product is mixed with.
struct OpeningRounds {
    __aicore__ inline OpeningRounds(uint64_t seed, uint64_t offset, uint32_t counterWord1) {
        const PhiloxKey key1{static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32)};
        const PhiloxKey key2 = key1.Next();
        const PhiloxKey key3 = key2.Next();
        const uint64_t product1 = (offset & 0xFFFFFFFF) * kMultiplier2;
        const uint64_t product2 = ((product1 >> 32) ^ counterWord1 ^ key1.word0) * kMultiplier0;
        first = static_cast<uint32_t>(offset >> 32) ^ key1.word1;
        second = {static_cast<uint32_t>(product1) ^ key2.word0, static_cast<uint32_t>(product2 >> 32) ^ key2.word1};
        third = {key3.word0, static_cast<uint32_t>(product2) ^ key3.word1};
        fourth = key3.Next();
    }

    uint32_t first;
    PhiloxKey second;
    PhiloxKey third;
    PhiloxKey fourth;
};

// Each element of a tile is one Philox counter. Its four words lie in four vectors, and become four bits of the mask.
struct MaskArithmetic {
    __aicore__ inline void operator()(Tile& tile, const AscendC::LocalTensor<uint8_t>& mask) const {
        const Words x0 = tile.Scratch<int32_t>(Banks::kEven);
        const Words x1 = tile.Scratch<int32_t>(Banks::kEven);
        const Words x2 = tile.Scratch<int32_t>(Banks::kEven);
        const Words x3 = tile.Scratch<int32_t>(Banks::kEven);
        const PhiloxUnit unit(tile);
        unit.Count(x0, static_cast<uint32_t>(tile.start));

        unit.MultiplyInto<kMultiplier0>(x0, x3, opening.first);

        unit.MultiplyInto<kMultiplier2>(x3, x2, opening.second.word0);
        unit.Mix(x0, opening.second.word1);

        unit.MultiplyInto<kMultiplier0>(x2, x1, opening.third.word1);
        unit.MultiplyAndMix<kMultiplier2>(x0, x3, opening.third.word0);

        Rounds<7>(unit, mask, x3, x0, x1, x2, opening.fourth);
    }

    template <int LEFT>
    __aicore__ inline void Rounds(const PhiloxUnit& unit, const AscendC::LocalTensor<uint8_t>& mask, const Words& x0,
                                  const Words& x1, const Words& x2, const Words& x3, PhiloxKey key) const {
        if constexpr (LEFT > 0) {
            unit.MultiplyAndMix<kMultiplier0>(x0, x3, key.word1);
            unit.MultiplyAndMix<kMultiplier2>(x2, x1, key.word0);
            // A round moves each word one place down, which costs nothing: the vectors just change names.
            Rounds<LEFT - 1>(unit, mask, x1, x2, x3, x0, key.Next());
        } else {
            const Words lowBits = unit.Spare();
            AscendC::Duplicate(lowBits, static_cast<int32_t>((1U << randomBits) - 1), unit.count);
            VectorBarrier();
            ToKeepBit(x3, lowBits, unit.count);
            AppendKeepBit(x3, x2, lowBits, unit.count);
            AppendKeepBit(x3, x1, lowBits, unit.count);
            AppendKeepBit(x3, x0, lowBits, unit.count);
            unit.Pack(mask, x3);
        }
    }

    // A2 cannot order integers. But x >= t exactly when x + (2^k - t) carries into bit k.
    __aicore__ inline void ToKeepBit(const Words& words, const Words& lowBits, uint32_t n) const {
        AndWords(words, words, lowBits, n);
        VectorBarrier();
        AscendC::Adds(words, words, static_cast<int32_t>((1U << randomBits) - keepFrom), n);
        VectorBarrier();
        ShiftWordsRight(words, words, randomBits, n);
        VectorBarrier();
    }

    __aicore__ inline void AppendKeepBit(const Words& bits, const Words& words, const Words& lowBits,
                                         uint32_t n) const {
        AscendC::Muls(bits, bits, 2, n);
        ToKeepBit(words, lowBits, n);
        AscendC::Add(bits, bits, words, n);
        VectorBarrier();
    }

    OpeningRounds opening;
    uint32_t randomBits;
    uint32_t keepFrom;
};

__aicore__ inline void DropoutGenMaskV2(const DropoutGenMaskV2Arguments& arguments,
                                        const DropoutGenMaskV2Tiling& tiling) {
    AscendC::TPipe pipe;
    TilePipeline pipeline(pipe, tiling.split);
    const Range range = CoreRange(tiling.split, AscendC::GetBlockIdx());
    // No tile may cross a multiple of 2^32, so that its counters share their second word.
    for (int64_t begin = range.begin; begin < range.end;) {
        const int64_t end = Smaller<int64_t>(range.end, (begin | 0xFFFFFFFF) + 1);
        const OpeningRounds opening(tiling.seed, tiling.offset, static_cast<uint32_t>(begin >> 32));
        const MaskArithmetic arithmetic{opening, static_cast<uint32_t>(tiling.randomBits),
                                        static_cast<uint32_t>(tiling.keepFrom)};
        pipeline.Run(arithmetic, {begin, end}, Write<Packed<4>>(arguments.out));
        begin = end;
    }
}

}  // namespace ascendstep
