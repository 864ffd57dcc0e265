#include "dropout_gen_mask_v2_tiling.h"
#include "kernel_operator.h"
#include "tile.h"
#include "words.h"

#ifdef ASCENDSTEP_SIMD
#include "cpu/philox_unit.h"
#else
#include "philox_unit.h"
#endif

namespace ascendstep {

// Each element of a tile is one Philox counter. Its four words lie in four vectors, and become four bits of the mask.
struct MaskArithmetic {
    __aicore__ inline void operator()(Tile& tile, const AscendC::LocalTensor<uint8_t>& mask) const {
        const PhiloxUnit unit(tile);
        const Words x0 = tile.Scratch<int32_t>();
        const Words x1 = tile.Scratch<int32_t>();
        const Words x2 = tile.Scratch<int32_t>();
        const Words x3 = tile.Scratch<int32_t>();
        unit.Count(x0, static_cast<uint32_t>(tile.start));
        AscendC::Duplicate(x1, static_cast<int32_t>(tile.start >> 32), unit.count);
        AscendC::Duplicate(x2, static_cast<int32_t>(offset), unit.count);
        AscendC::Duplicate(x3, static_cast<int32_t>(offset >> 32), unit.count);
        VectorBarrier();
        Rounds<10>(tile, unit, mask, x0, x1, x2, x3, static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32));
    }

    template <int LEFT>
    __aicore__ inline void Rounds(Tile& tile, const PhiloxUnit& unit, const AscendC::LocalTensor<uint8_t>& mask,
                                  const Words& x0, const Words& x1, const Words& x2, const Words& x3, uint32_t key0,
                                  uint32_t key1) const {
        if constexpr (LEFT > 0) {
            unit.MultiplyAndMix<0xD2511F53>(x0, x3, key1);
            unit.MultiplyAndMix<0xCD9E8D57>(x2, x1, key0);
            // A round moves each word one place down, which costs nothing: the vectors just change names.
            Rounds<LEFT - 1>(tile, unit, mask, x1, x2, x3, x0, key0 + 0x9E3779B9U, key1 + 0xBB67AE85U);
        } else {
            const Words lowBits = tile.Scratch<int32_t>();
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
        AscendC::Add(bits, bits, bits, n);
        ToKeepBit(words, lowBits, n);
        AscendC::Add(bits, bits, words, n);
        VectorBarrier();
    }

    uint64_t seed;
    uint64_t offset;
    uint32_t randomBits;
    uint32_t keepFrom;
};

__aicore__ inline void DropoutGenMask(GM_ADDR mask, const AscendstepDropoutGenMaskV2Tiling& tiling) {
    AscendC::TPipe pipe;
    TilePipeline pipeline(pipe, tiling.split);
    const Range range = CoreRange(tiling.split, AscendC::GetBlockIdx());
    const MaskArithmetic arithmetic{tiling.seed, tiling.offset, tiling.randomBits, tiling.keepFrom};
    // No tile may cross a multiple of 2^32, so that its counters share their second word.
    for (int64_t begin = range.begin; begin < range.end;) {
        const int64_t end = Smaller<int64_t>(range.end, (begin | 0xFFFFFFFF) + 1);
        pipeline.Run(arithmetic, {begin, end}, Write<Packed<4>>(mask));
        begin = end;
    }
}

}  // namespace ascendstep

extern "C" __global__ __aicore__ void ascendstep_dropout_gen_mask_v2(GM_ADDR unread, GM_ADDR mask, GM_ADDR workspace,
                                                                     GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(AscendstepDropoutGenMaskV2Tiling);
    GET_TILING_DATA(tilingData, tiling);
    (void)unread;
    (void)workspace;
    if (TILING_KEY_IS(0)) {
        ascendstep::DropoutGenMask(mask, tilingData);
    }
}
