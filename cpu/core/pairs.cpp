#include "core.h"

namespace ascendstep::aicore {
namespace {

template <typename Combine>
void ForEachPair(float* dst, const float* src, size_t count, Combine combine) {
#pragma omp simd
    for (size_t i = 0; i < count; ++i) dst[i] = combine(src[2 * i], src[2 * i + 1]);
}

}  // namespace

// Of two equal values the first wins, and a NaN always does.
void CombinePairs(Op op, float* dst, const float* src, size_t count) {
    if (op == Op::kAdd) return ForEachPair(dst, src, count, [](float a, float b) { return a + b; });
    if (op == Op::kMax) return ForEachPair(dst, src, count, [](float a, float b) { return Larger(b, a); });
    ForEachPair(dst, src, count, [](float a, float b) { return Smaller(b, a); });
}

}  // namespace ascendstep::aicore
