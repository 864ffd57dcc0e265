// Unsigned 32-bit arithmetic, which A2 lacks, from the instructions that it has. int32 Mul and Add wrap, so they serve
// for unsigned words too.
#pragma once

#include "tile.h"

namespace ascendstep {

using Words = AscendC::LocalTensor<int32_t>;

// Shifts go through an unsigned view: on signed types they keep the sign bit.
__aicore__ inline void ShiftWordsRight(const Words& result, const Words& words, uint32_t bits, uint32_t n) {
    AscendC::ShiftRight(result.ReinterpretCast<uint32_t>(), words.ReinterpretCast<uint32_t>(), bits, n);
}

// And and Or are 16-bit instructions. Given 32-bit tensors they compile, and process only half of the elements.
__aicore__ inline void AndWords(const Words& result, const Words& a, const Words& b, uint32_t n) {
    AscendC::And(result.ReinterpretCast<uint16_t>(), a.ReinterpretCast<uint16_t>(), b.ReinterpretCast<uint16_t>(),
                 2 * n);
}

__aicore__ inline void OrWords(const Words& result, const Words& a, const Words& b, uint32_t n) {
    AscendC::Or(result.ReinterpretCast<uint16_t>(), a.ReinterpretCast<uint16_t>(), b.ReinterpretCast<uint16_t>(),
                2 * n);
}

}  // namespace ascendstep
