// op_kernel/elementwise/philox_unit.h for a CPU, which has a widening multiply and an exclusive or.
#pragma once

#include "elementwise/tile.h"
#include "elementwise/words.h"

namespace ascendstep {
inline namespace simd {

class PhiloxUnit {
public:
    explicit PhiloxUnit(Tile& tile) : spare_(tile.Scratch<int32_t>()) {}

    void Count(const Words& counters, uint32_t first) const { Set(counters, lanes::Indices() + first); }

    template <uint32_t M>
    void MultiplyAndMix(const Words& multiplied, const Words& mixed, uint32_t key) const {
        using namespace lanes;
        const auto pairs = BitCast<U64>(Get(multiplied));
        const U64 even = MultiplyLowWords(pairs, U64{} + M);
        const U64 odd = MultiplyLowWords(pairs >> 32, U64{} + M);
        const I32 isOdd = (Indices() & 1) != 0;
        Set(multiplied, isOdd ? BitCast<U32>(odd << 32) : BitCast<U32>(even));
        Set(mixed, Get(mixed) ^ ((isOdd ? BitCast<U32>(odd) : BitCast<U32>(even >> 32)) ^ key));
    }

    template <uint32_t M>
    void MultiplyInto(const Words& multiplied, const Words& mixed, uint32_t key) const {
        Set(mixed, lanes::U32{});
        MultiplyAndMix<M>(multiplied, mixed, key);
    }

    void Mix(const Words& words, uint32_t key) const { Set(words, Get(words) ^ key); }
    Words Spare() const { return spare_; }

    void Pack(const AscendC::LocalTensor<uint8_t>& packed, const Words& nibbles) const {
        using Bytes = uint8_t __attribute__((vector_size(lanes::kCount / 2)));
        const auto pairs = lanes::BitCast<lanes::U64>(Get(nibbles));
        aicore::simd::StoreAt(TileOf(packed), __builtin_convertvector(pairs | pairs >> 28, Bytes));
    }

    static constexpr uint32_t count = lanes::kCount;

private:
    static lanes::U32 Get(const Words& words) { return aicore::simd::Part{}.Bits(words); }
    static void Set(const Words& words, lanes::U32 bits) { aicore::simd::Part{}.WriteBits(words, bits); }

    Words spare_;
};

}  // namespace simd
}  // namespace ascendstep
