// A kernel that works on groups of 64 elements, as one for 8-bit optimizer state does.
#include "elementwise/tile.h"
#include "split.h"
#include "tile_kernels.h"

namespace ascendstep {
namespace {

struct QuantizeGroups {
    void operator()(Tile& tile, const Floats& x, const Floats& y, const AscendC::LocalTensor<int8_t>& bytes,
                    const Floats& scales) const {
        using namespace AscendC;
        const uint32_t n = tile.count;
        const uint32_t groups = tile.Groups();
        const Floats magnitudes = tile.Scratch<float>();
        const Floats blocks = tile.Scratch<float>();
        const LocalTensor<uint8_t> isPositive = tile.Scratch<uint8_t>();
        const LocalTensor<half> halves = tile.Scratch<half>();

        Axpy(x, y, 0.3f, n);
        VectorBarrier();
        Abs(magnitudes, x, n);
        VectorBarrier();
        WholeReduceMax(scales, magnitudes, kGroupLength, groups, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);
        CompareScalar(isPositive, magnitudes, 0.0f, CMPMODE::GT, n);
        VectorBarrier();
        Muls(scales, scales, 1.0f / 127, groups);
        VectorBarrier();
        Brcb(blocks, scales, (groups + 7) / 8, {1, 8});
        VectorBarrier();
        Div(x, x, blocks, kGroupLength, groups, {1, 1, 0, 8, 8, 1});
        VectorBarrier();
        // A group of zeros has divided 0 by 0.
        Select(x, isPositive, x, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, n);
        VectorBarrier();
        Cast(halves, x, RoundMode::CAST_RINT, n);
        VectorBarrier();
        Cast(bytes, halves, RoundMode::CAST_RINT, n);
    }
};

}  // namespace
}  // namespace ascendstep

void ON_DEVICE::Quantize(uint8_t* x, uint8_t* y, uint8_t* bytes, uint8_t* scales, int64_t count) {
    using namespace ascendstep;
    AscendC::TPipe pipe;
    TilePipeline(pipe, kSplit)
        .RunInGroups(QuantizeGroups{}, {0, count}, Read<float>(x), Read<float>(y), Write<int8_t>(bytes),
                     Write<PerGroup<float>>(scales));
}
