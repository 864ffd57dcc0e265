// What the norm operator writes and the optimizers read: a sum of squares in two floats, so that it cannot overflow.
#pragma once

#include "../elementwise/tile.h"

namespace ascendstep {

__aicore__ inline bool IsFiniteScalar(float value) {
    constexpr float kLargestFloat = 0x1.fffffep127f;
    return value >= -kLargestFloat && value <= kLargestFloat;
}

// The sum is plain + shrunk / kShrink^2.
struct SumOfSquares {
    // Leaves room to add the plain sums of 2^27 cores, launches and ranks.
    static constexpr float kPlainLimit = 0x1p100f;
    // Leaves room for 2^39 squares of the largest float, and keeps kPlainLimit far above the smallest.
    static constexpr float kShrink = 0x1p-84f;
    static constexpr float kRestore = 0x1p84f;

    __aicore__ inline bool IsFinite() const { return IsFiniteScalar(plain) && IsFiniteScalar(shrunk); }
    __aicore__ inline bool IsPlain() const { return shrunk == 0.0f && plain < kPlainLimit; }
    __aicore__ inline float AllShrunk() const { return shrunk + plain * kShrink * kShrink; }
    __aicore__ inline float Root() const { return IsPlain() ? sqrt(plain) : sqrt(AllShrunk()) * kRestore; }

    float plain;
    float shrunk;
};

__aicore__ inline SumOfSquares ReadSumOfSquares(GM_ADDR sums) {
    return {ReadScalar<float>(sums), ReadScalar<float>(sums + sizeof(float))};
}

}  // namespace ascendstep
