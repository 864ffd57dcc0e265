// Sums a function of a stream's elements on the chip.
#pragma once

#include "scalar_writer.h"
#include "tile.h"

namespace ascendstep {

// Each element of a tile has a running sum of its own, so that the slow reduction across lanes happens only once.
class Summation {
public:
    __aicore__ inline Summation(AscendC::TPipe& pipe, const WorkSplit& split)
        : pipe_(pipe),
          pipeline_(pipe, split),
          length_(static_cast<uint32_t>(Smaller<int64_t>(split.tileLength, (split.granulesPerCore + 1) * kGranule))) {
        pipe.InitBuffer(sums_, length_ * sizeof(float));
        pipe.InitBuffer(reduction_, kReductionBytes);
    }

    __aicore__ inline void Start() {
        AscendC::Duplicate(sums_.Get<float>(), 0.0f, length_);
        VectorBarrier();
    }

    // `terms(tile, one LocalTensor for each stream)` returns a tile's terms.
    template <typename Terms, typename... Streams>
    __aicore__ inline void Add(const Terms& terms, Range range, Streams... streams) {
        pipeline_.Run(Adding<Terms>{terms, sums_.Get<float>()}, range, streams...);
    }

    // For a kernel's other work, where UB has no room for a second pipeline.
    __aicore__ inline TilePipeline& Pipeline() { return pipeline_; }

    __aicore__ inline float Total() {
        constexpr uint32_t kFloatsPerBlock = 8;
        const Floats total = reduction_.Get<float>();
        AscendC::ReduceSum(total, sums_.Get<float>(), total[kFloatsPerBlock], static_cast<int32_t>(length_));
        AwaitPipe<AscendC::HardEvent::V_S>(pipe_);
        const float result = total.GetValue(0);
        AwaitPipe<AscendC::HardEvent::S_V>(pipe_);
        return result;
    }

private:
    template <typename Terms>
    struct Adding {
        template <typename... Values>
        __aicore__ inline void operator()(Tile& tile, const Values&... values) const {
            const Floats added = terms(tile, values...);
            VectorBarrier();
            AscendC::Add(sums, sums, added, tile.count);
        }

        Terms terms;
        Floats sums;
    };

    AscendC::TPipe& pipe_;
    TilePipeline pipeline_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> sums_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> reduction_;
    // Of the longest tile that any core will see.
    uint32_t length_;
};

}  // namespace ascendstep
