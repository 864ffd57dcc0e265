// op_kernel/elementwise/summation.h for a CPU. A register has too few lanes to hold long sums in float32, so it sums
// only runs.
#pragma once

#include "elementwise/tile.h"

namespace ascendstep {
inline namespace simd {

class Summation {
public:
    Summation(AscendC::TPipe&, const WorkSplit&) {}

    void Start() { total_ = 0; }

    template <typename Terms, typename Stream>
    __attribute__((flatten, noinline)) void Add(const Terms terms, Range range, Stream stream) {
        const auto termsAt = [&](const Stream& from, int64_t start) {
            lanes::F32 result;
            const auto keep = [&](Tile& tile, const auto& values) {
                result = aicore::simd::Part{}.Read(terms(tile, values));
            };
            TilePipeline::RunTile<kLanes>(keep, start, std::index_sequence<0>(), from);
            return result;
        };
        // One core reads several distant parts at once faster than it reads one.
        const int64_t partLength = (range.end - range.begin) / (kParts * kLanes) * kLanes;
        Doubles sums{};
        for (int64_t offset = 0; offset < partLength;) {
            lanes::F32 runs[kParts] = {};
            for (const int64_t end = Smaller(offset + kRun, partLength); offset < end; offset += kLanes) {
#pragma GCC unroll 4
                for (int part = 0; part < kParts; ++part) {
                    runs[part] += termsAt(stream, range.begin + part * partLength + offset);
                }
            }
            for (const lanes::F32& run : runs) sums += __builtin_convertvector(run, Doubles);
        }
        for (int64_t start = range.begin + kParts * partLength; start < range.end; start += kLanes) {
            const Range tail{start, Smaller(start + kLanes, range.end)};
            const lanes::F32 last = tail.end - start == kLanes
                                        ? termsAt(stream, start)
                                        : termsAt(PaddedTail<Stream, kLanes>(stream, tail).Stream(), start);
            sums += __builtin_convertvector(last, Doubles);
        }
        for (int lane = 0; lane < kLanes; ++lane) total_ += sums[lane];
    }

    float Total() const { return static_cast<float>(total_); }

private:
    using Doubles = double __attribute__((vector_size(8 * lanes::kCount)));
    static constexpr int64_t kLanes = lanes::kCount;
    static constexpr int64_t kRun = 32 * kLanes;
    static constexpr int kParts = 4;

    double total_ = 0;
};

}  // namespace simd
}  // namespace ascendstep
