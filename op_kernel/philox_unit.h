// The steps of Philox for which the chip has no instruction. cpu/simd/cpu/philox_unit.h has them for a CPU.
#pragma once

#include "tile.h"
#include "words.h"

namespace ascendstep {

// Takes five scratch vectors.
class PhiloxUnit {
public:
    __aicore__ inline explicit PhiloxUnit(Tile& tile)
        : count(RoundUp(tile.count, kNibblesPerWord * kWordsPerBlock)),
          lowHalf_(tile.Scratch<int32_t>()),
          high_(tile.Scratch<int32_t>()),
          low_(tile.Scratch<int32_t>()),
          middle_(tile.Scratch<int32_t>()),
          carry_(tile.Scratch<int32_t>()) {
        AscendC::Duplicate(lowHalf_, 0xFFFF, count);
    }

    // The numbers from `first`, in the order that Pack undoes: eight runs, of which run r has r, r + 8, r + 16, ...
    __aicore__ inline void Count(const Words& counters, uint32_t first) const {
        const uint32_t run = count / kNibblesPerWord;
        // CreateVecIndex starts on the scalar unit, which must wait until the last tile has done with this vector. And
        // it passes its first value through a float, so `first` is added afterwards.
        const auto event = static_cast<event_t>(GetTPipePtr()->FetchEventID(AscendC::HardEvent::V_S));
        AscendC::SetFlag<AscendC::HardEvent::V_S>(event);
        AscendC::WaitFlag<AscendC::HardEvent::V_S>(event);
        AscendC::CreateVecIndex(low_, 0, run);
        VectorBarrier();
        AscendC::Muls(low_, low_, static_cast<int32_t>(kNibblesPerWord), run);
        VectorBarrier();
        for (uint32_t r = 0; r < kNibblesPerWord; ++r) {
            AscendC::Adds(counters[r * run], low_, static_cast<int32_t>(first + r), run);
        }
    }

    // With (high, low) the 64-bit product of `multiplied` and M: mixed ^= high ^ key, and multiplied = low.
    template <uint32_t M>
    __aicore__ inline void MultiplyAndMix(const Words& multiplied, const Words& mixed, uint32_t key) const {
        HighProduct<M>(multiplied);
        AscendC::Muls(multiplied, multiplied, static_cast<int32_t>(M), count);
        AscendC::Duplicate(low_, static_cast<int32_t>(key), count);
        VectorBarrier();
        XorInto(mixed, low_);
        XorInto(mixed, high_);
    }

    // Joins eight 4-bit values into each word, by folding the upper half of the vector onto the lower three times.
    __aicore__ inline void Pack(const AscendC::LocalTensor<uint8_t>& packed, const Words& nibbles) const {
        uint32_t length = count / 2;
        for (uint32_t shift = 16; shift >= 4; shift /= 2, length /= 2) {
            AscendC::Muls(low_, nibbles[length], static_cast<int32_t>(1U << shift), length);
            VectorBarrier();
            AscendC::Add(shift == 4 ? packed.ReinterpretCast<int32_t>() : nibbles, nibbles, low_, length);
            VectorBarrier();
        }
    }

    // The tile's count, rounded up so that each run starts on a block.
    const uint32_t count;

private:
    static constexpr uint32_t kNibblesPerWord = 8;
    static constexpr uint32_t kWordsPerBlock = 8;

    // Long multiplication in 16-bit digits, into high_.
    template <uint32_t M>
    __aicore__ inline void HighProduct(const Words& words) const {
        using namespace AscendC;
        constexpr int32_t kHigh = M >> 16;
        constexpr int32_t kLow = M & 0xFFFF;
        ShiftWordsRight(high_, words, 16, count);
        AndWords(low_, words, lowHalf_, count);
        VectorBarrier();
        Muls(carry_, low_, kLow, count);
        Muls(middle_, high_, kLow, count);
        VectorBarrier();
        ShiftWordsRight(carry_, carry_, 16, count);
        Muls(low_, low_, kHigh, count);
        Muls(high_, high_, kHigh, count);
        VectorBarrier();
        Add(middle_, middle_, carry_, count);
        VectorBarrier();
        // The middle digit's terms can overflow a word together, unless M's two digits are small enough.
        if constexpr (kHigh + kLow > 0xFFFF) {
            ShiftWordsRight(carry_, middle_, 16, count);
            VectorBarrier();
            Add(high_, high_, carry_, count);
            AndWords(middle_, middle_, lowHalf_, count);
            VectorBarrier();
        }
        Add(middle_, middle_, low_, count);
        VectorBarrier();
        ShiftWordsRight(middle_, middle_, 16, count);
        VectorBarrier();
        Add(high_, high_, middle_, count);
    }

    // a ^ b = (a | b) - (a & b)
    __aicore__ inline void XorInto(const Words& a, const Words& b) const {
        OrWords(middle_, a, b, count);
        AndWords(carry_, a, b, count);
        VectorBarrier();
        AscendC::Sub(a, middle_, carry_, count);
        VectorBarrier();
    }

    Words lowHalf_;
    Words high_;
    Words low_;
    Words middle_;
    Words carry_;
};

}  // namespace ascendstep
