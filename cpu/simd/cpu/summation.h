// op_kernel/summation.h for a CPU. A register has too few lanes to hold long sums in float32, so it sums only runs.
#pragma once

#include "tile.h"

namespace ascendstep {
inline namespace simd {

class Summation {
public:
    Summation(AscendC::TPipe&, const WorkSplit&) {}

    void Start() { total_ = 0; }

    template <typename Terms, typename Stream>
    __attribute__((flatten, noinline)) void Add(const Terms terms, Range range, Stream stream) {
        const auto termsAt = [&](int64_t start, int64_t count) {
            lanes::F32 result;
            const auto keep = [&](Tile& tile, const auto& values) { result = terms(tile, values).Lanes(); };
            TilePipeline::RunTile(keep, start, count, std::index_sequence<0>(), stream);
            return result;
        };
        Doubles sums{};
        for (int64_t start = range.begin; start < range.end;) {
            const int64_t end = Smaller(start + kRun, range.end);
            // An addition takes several cycles, so two are kept in flight.
            lanes::F32 even{}, odd{};
            for (; start + 2 * kLanes <= end; start += 2 * kLanes) {
                even += termsAt(start, kLanes);
                odd += termsAt(start + kLanes, kLanes);
            }
            for (; start < end; start += kLanes) even += termsAt(start, Smaller(end - start, kLanes));
            sums += __builtin_convertvector(even + odd, Doubles);
        }
        for (int lane = 0; lane < kLanes; ++lane) total_ += sums[lane];
    }

    float Total() const { return static_cast<float>(total_); }

private:
    using Doubles = double __attribute__((vector_size(8 * lanes::kCount)));
    static constexpr int64_t kLanes = lanes::kCount;
    static constexpr int64_t kRun = 64 * kLanes;

    double total_ = 0;
};

}  // namespace simd
}  // namespace ascendstep
