// The steps of Philox for which the chip has no instruction. cpu/simd/cpu/philox_unit.h has them for a CPU.
#pragma once

#include "tile.h"
#include "words.h"

namespace ascendstep {

// The number whose product with an odd one is 1, modulo 2^32. Each step doubles the bits that are right.
template <uint32_t ODD, uint32_t GUESS = ODD, bool IS_RIGHT = ODD * GUESS == 1>
constexpr uint32_t kInverse = kInverse<ODD, GUESS * (2 - ODD * GUESS)>;
template <uint32_t ODD, uint32_t GUESS>
constexpr uint32_t kInverse<ODD, GUESS, true> = GUESS;

// Takes four scratch vectors: fewer make a tile longer, and a longer call wastes less on starting. The caller's words
// are in the even banks, and every call here with two sources takes one from each half.
class PhiloxUnit {
public:
    __aicore__ inline explicit PhiloxUnit(Tile& tile)
        : count(RoundUp(tile.count, kNibblesPerWord * kWordsPerBlock)),
          middle_(tile.Scratch<int32_t>(Banks::kEven)),
          lowHalf_(tile.Scratch<int32_t>(Banks::kOdd)),
          high_(tile.Scratch<int32_t>(Banks::kOdd)),
          term_(tile.Scratch<int32_t>(Banks::kOdd)) {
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
        AscendC::CreateVecIndex(term_, 0, run);
        VectorBarrier();
        Multiply(term_, term_, kNibblesPerWord, run);
        VectorBarrier();
        for (uint32_t r = 0; r < kNibblesPerWord; ++r) {
            AscendC::Adds(counters[r * run], term_, static_cast<int32_t>(first + r), run);
        }
        VectorBarrier();
    }

    // With (high, low) the 64-bit product of `multiplied` and M: mixed ^= high ^ key, and multiplied = low.
    template <uint32_t M>
    __aicore__ inline void MultiplyAndMix(const Words& multiplied, const Words& mixed, uint32_t key) const {
        WideProduct<M>(multiplied, high_);
        XorInto(mixed, high_);
        Mix(mixed, key);
    }

    // The same, as if `mixed` held zeros.
    template <uint32_t M>
    __aicore__ inline void MultiplyInto(const Words& multiplied, const Words& mixed, uint32_t key) const {
        WideProduct<M>(multiplied, mixed);
        Mix(mixed, key);
    }

    // words ^= key
    __aicore__ inline void Mix(const Words& words, uint32_t key) const {
        AscendC::Duplicate(high_, static_cast<int32_t>(key), count);
        VectorBarrier();
        XorInto(words, high_);
    }

    // A vector in the odd banks, for the caller's use between the last product and Pack.
    __aicore__ inline Words Spare() const { return high_; }

    // Joins eight 4-bit values into each word, by folding the upper half of the vector onto the lower three times.
    __aicore__ inline void Pack(const AscendC::LocalTensor<uint8_t>& packed, const Words& nibbles) const {
        uint32_t length = count / 2;
        for (uint32_t shift = 16; shift >= 4; shift /= 2, length /= 2) {
            Multiply(term_, nibbles[length], 1U << shift, length);
            VectorBarrier();
            AscendC::Add(shift == 4 ? packed.ReinterpretCast<int32_t>() : nibbles, nibbles, term_, length);
            VectorBarrier();
        }
    }

    // The tile's count, rounded up so that each run starts on a block.
    const uint32_t count;

private:
    static constexpr uint32_t kNibblesPerWord = 8;
    static constexpr uint32_t kWordsPerBlock = 8;

    // Long multiplication in 16-bit digits, of (ah, al) by (mh, ml). The high word is ah * mh plus the carry from the
    // middle digit, whose main terms are ah * ml + al * mh. `words` becomes the low word.
    template <uint32_t M>
    __aicore__ inline void WideProduct(const Words& words, const Words& high) const {
        if constexpr ((M >> 16) + (M & 0xFFFF) <= 0xFFFF) {
            CarryFromLowWord<M>(words);
        } else {
            CarryFromHalvedTerms<M>(words);
        }
        VectorBarrier();
        AscendC::Add(high, high_, middle_, count);
        VectorBarrier();
    }

    // Where the main terms fit a word. What al * ml adds to them is less than 2^16, and the low word shows how the sum
    // ends. So the carry is (main terms - the low word's upper digit) / 2^16, rounded up.
    template <uint32_t M>
    __aicore__ inline void CarryFromLowWord(const Words& words) const {
        constexpr uint32_t kHigh = M >> 16;
        ShiftWordsRight(high_, words, 16, count);
        Multiply(middle_, words, kHigh, count);
        VectorBarrier();
        // The whole word has stood in for al. This takes away what ah added.
        Multiply(term_, high_, (M & 0xFFFF) - (kHigh << 16), count);
        Multiply(words, words, M, count);
        VectorBarrier();
        AscendC::Add(middle_, middle_, term_, count);
        Multiply(high_, high_, kHigh, count);
        VectorBarrier();
        ShiftWordsRight(term_, words, 16, count);
        AscendC::Adds(middle_, middle_, 0xFFFF, count);
        VectorBarrier();
        AscendC::Sub(middle_, middle_, term_, count);
        VectorBarrier();
        ShiftWordsRight(middle_, middle_, 16, count);
    }

    // Where the main terms would overflow a word, their halves do not.
    template <uint32_t M>
    __aicore__ inline void CarryFromHalvedTerms(const Words& words) const {
        constexpr uint32_t kHigh = M >> 16;
        constexpr uint32_t kLow = M & 0xFFFF;
        static_assert(kHigh % 2 == 0 && kLow % 2 == 1, "mh is halved, and ml is inverted");
        ShiftWordsRight(high_, words, 16, count);
        AndWords(term_, words, lowHalf_, count);
        VectorBarrier();
        Multiply(words, words, M, count);
        Multiply(middle_, term_, kLow, count);
        Multiply(high_, high_, kLow, count);
        VectorBarrier();
        ShiftWordsRight(middle_, middle_, 16, count);
        Multiply(term_, term_, kHigh / 2, count);
        VectorBarrier();
        AscendC::Add(middle_, middle_, high_, count);
        VectorBarrier();
        ShiftWordsRight(middle_, middle_, 1, count);
        // From ah * ml to ah * mh, with no vector to keep ah in.
        Multiply(high_, high_, kInverse<kLow> * kHigh, count);
        VectorBarrier();
        AscendC::Add(middle_, middle_, term_, count);
        VectorBarrier();
        ShiftWordsRight(middle_, middle_, 15, count);
    }

    // a ^ b = (a | b) - (a & b)
    __aicore__ inline void XorInto(const Words& a, const Words& b) const {
        AndWords(term_, a, b, count);
        VectorBarrier();
        OrWords(a, a, b, count);
        VectorBarrier();
        AscendC::Sub(a, a, term_, count);
        VectorBarrier();
    }

    __aicore__ static inline void Multiply(const Words& result, const Words& words, uint32_t factor, uint32_t n) {
        AscendC::Muls(result, words, static_cast<int32_t>(factor), n);
    }

    Words middle_;
    Words lowHalf_;
    Words high_;
    Words term_;
};

}  // namespace ascendstep
