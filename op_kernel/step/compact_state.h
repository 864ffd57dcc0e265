// Expands a tile of AdamW's compact state to float32, and compresses it again. docs/compact.md explains the format.
#pragma once

#include "../elementwise/words.h"

#ifdef ASCENDSTEP_SIMD
#include "cpu/byte_unit.h"
#else
#include "../elementwise/byte_unit.h"
#endif

namespace ascendstep {

using SignedBytes = AscendC::LocalTensor<int8_t>;
using Bytes = AscendC::LocalTensor<uint8_t>;

constexpr float kLargestFinite = 0x1.fffffep127f;

struct CompactMoments {
    SignedBytes ratio;
    Bytes root;
    Floats ratioUnit;
    Floats rootLow;
    Words rootUnit;
};

// The bits of a float, as an integer, are nearly its logarithm, and are the same on every device.
__aicore__ inline Words BitsOf(const Floats& values) { return values.ReinterpretCast<int32_t>(); }

// The strides of a call whose second source comes from ByteUnit::Spread.
__aicore__ inline AscendC::BinaryRepeatParams ByGroup() { return {1, 1, 0, 8, 8, 1}; }

// Numbers just inside (-1/2, 1/2), which the golden ratio spreads evenly over elements and over steps. With one added
// before rounding, changes of less than a unit add up as they should, and a whole number stays what it is.
class Dither {
public:
    __aicore__ inline Dither(AscendC::TPipe& pipe, int64_t firstElement)
        : turns_(pipe, kGoldenTurn), firstElement_(firstElement) {}

    __aicore__ inline void Make(const Tile& tile, const ByteUnit& unit, const Floats& dither,
                                int32_t stepsTaken) const {
        turns_.Fill(tile, unit, BitsOf(dither), static_cast<uint32_t>(firstElement_ + tile.start + stepsTaken));
        AscendC::Cast(dither, BitsOf(dither), AscendC::RoundMode::CAST_NONE, tile.count);
        VectorBarrier();
        AscendC::Muls(dither, dither, float{kPerTurn}, tile.count);
        VectorBarrier();
    }

private:
    static constexpr uint32_t kGoldenTurn = 0x9E3779B9;
    static constexpr float kPerTurn = 0x1p-32f - 0x1p-46f;

    Multiples turns_;
    int64_t firstElement_;
};

// Gives beta1 * m, and the square root of v.
__aicore__ inline void ExpandMoments(const Tile& tile, const ByteUnit& unit, const CompactMoments& moments, float beta1,
                                     const Floats& m, const Floats& root) {
    using namespace AscendC;
    const uint32_t groups = tile.Groups();
    Muls(moments.ratioUnit, moments.ratioUnit, beta1, groups);
    unit.Unpack(BitsOf(root), moments.root);
    Mul(BitsOf(root), BitsOf(root), unit.Spread(moments.rootUnit), kGroupLength, groups, ByGroup());
    VectorBarrier();
    Add(BitsOf(root), BitsOf(root), unit.Spread(BitsOf(moments.rootLow)), kGroupLength, groups, ByGroup());
    VectorBarrier();
    unit.Unpack(m, moments.ratio);
    Mul(m, m, unit.Spread(moments.ratioUnit), kGroupLength, groups, ByGroup());
    VectorBarrier();
    Mul(m, m, root, tile.count);
    VectorBarrier();
}

// Sets the moments to zero where the root is not finite, so that such an element does not spoil its group's units.
__aicore__ inline void ForgetOverflows(const Tile& tile, const Floats& m, const Floats& root, const Floats& spare) {
    using namespace AscendC;
    const Bytes isFinite = spare.ReinterpretCast<uint8_t>();
    CompareScalar(isFinite, root, kLargestFinite, CMPMODE::LE, tile.count);
    VectorBarrier();
    Select(m, isFinite, m, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, tile.count);
    Select(root, isFinite, root, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, tile.count);
    VectorBarrier();
}

// Sets `rootLow` and `rootUnit` so that 255 units span each group's roots, and leaves the unit in `unitAsFloat` too.
__aicore__ inline void FitRoots(const Tile& tile, const ByteUnit& unit, const CompactMoments& moments,
                                const Floats& root, const Floats& unitAsFloat) {
    using namespace AscendC;
    // A root of zero would otherwise stretch the units over all of float32's range, or be divided by.
    constexpr int32_t kLeastHighBits = (127 - 64) << 23;  // These are the bits of 2^-64.
    constexpr float kWidestRange = 0x1p-24f;
    constexpr float kPerUnit = 1.0f / 255;
    const uint32_t groups = tile.Groups();
    const Floats& high = unitAsFloat;
    const Floats lowest = moments.rootUnit.ReinterpretCast<float>();
    // Roots have the order of their bits, which a CPU compares sooner, as they cannot be NaN.
    unit.Largest(high, root);
    Maxs(BitsOf(high), BitsOf(high), kLeastHighBits, groups);
    unit.Smallest(moments.rootLow, root);
    Muls(lowest, high, kWidestRange, groups);
    VectorBarrier();
    Max(BitsOf(moments.rootLow), BitsOf(moments.rootLow), BitsOf(lowest), groups);
    VectorBarrier();
    Sub(moments.rootUnit, BitsOf(high), BitsOf(moments.rootLow), groups);
    VectorBarrier();
    Cast(unitAsFloat, moments.rootUnit, RoundMode::CAST_NONE, groups);
    VectorBarrier();
    Muls(unitAsFloat, unitAsFloat, kPerUnit, groups);
    VectorBarrier();
    Cast(moments.rootUnit, unitAsFloat, RoundMode::CAST_RINT, groups);
    VectorBarrier();
    Adds(moments.rootUnit, moments.rootUnit, 1, groups);
    VectorBarrier();
    Cast(unitAsFloat, moments.rootUnit, RoundMode::CAST_NONE, groups);
    VectorBarrier();
}

// Rounds `values` to whole numbers of their groups' `units`, and overwrites them.
template <typename Byte>
__aicore__ inline void Quantize(const Tile& tile, const ByteUnit& unit, const AscendC::LocalTensor<Byte>& bytes,
                                const Floats& values, const Floats& units, const Floats& dither) {
    using namespace AscendC;
    const uint32_t groups = tile.Groups();
    const Floats inverses = bytes.template ReinterpretCast<float>();
    Duplicate(inverses, 1.0f, groups);
    VectorBarrier();
    Div(inverses, inverses, units, groups);
    VectorBarrier();
    FusedMulAdd(values, unit.Spread(inverses), dither, kGroupLength, groups, {1, 0, 1, 8, 1, 8});
    VectorBarrier();
    unit.Pack(bytes, values);
}

// Overwrites `m` and `root`. Storing m as a multiple of the root is what keeps steps bounded: however the root is
// rounded, their ratio stays.
__aicore__ inline void CompressMoments(const Tile& tile, const ByteUnit& unit, const CompactMoments& moments,
                                       const Floats& m, const Floats& root, const Floats& dither) {
    using namespace AscendC;
    constexpr float kPerUnit = 1.0f / 127;
    const uint32_t n = tile.count;
    const uint32_t groups = tile.Groups();
    const Floats& rootUnit = moments.ratioUnit;
    FitRoots(tile, unit, moments, root, rootUnit);
    const Words low = unit.Spread(BitsOf(moments.rootLow));
    Max(BitsOf(root), BitsOf(root), low, kGroupLength, groups, ByGroup());
    VectorBarrier();
    Div(m, m, root, n);
    VectorBarrier();
    Sub(BitsOf(root), BitsOf(root), low, kGroupLength, groups, ByGroup());
    VectorBarrier();
    Cast(root, BitsOf(root), RoundMode::CAST_NONE, n);
    Quantize(tile, unit, moments.root, root, rootUnit, dither);

    const Floats& magnitudes = root;
    Abs(magnitudes, m, n);
    VectorBarrier();
    unit.Largest(moments.ratioUnit, magnitudes);
    Muls(moments.ratioUnit, moments.ratioUnit, kPerUnit, groups);
    Quantize(tile, unit, moments.ratio, m, moments.ratioUnit, dither);
}

// A residual counts in units of this many float32 numbers. 127 of bfloat16's, or 117 of float16's, end just short of
// half an ULP. So a master rounds to its weight, and so it does if somebody else has written the weight.
template <typename T>
constexpr int32_t kResidualUnit = AscendC::IsSameType<T, half>::value ? 35 : 258;

template <typename T>
__aicore__ inline void ExpandMaster(const Tile& tile, const AscendC::LocalTensor<T>& weight,
                                    const SignedBytes& residual, const Floats& master, const Floats& wide,
                                    const Floats& spare) {
    using namespace AscendC;
    const uint32_t n = tile.count;
    ByteUnit(tile, spare).Unpack(BitsOf(master), residual);
    Muls(BitsOf(master), BitsOf(master), kResidualUnit<T>, n);
    Cast(wide, weight, RoundMode::CAST_NONE, n);
    VectorBarrier();
    Add(BitsOf(master), BitsOf(master), BitsOf(wide), n);
    VectorBarrier();
    // A residual can lead from a zero or an infinity that somebody else wrote to bits that are no number.
    const Bytes isNumber = spare.ReinterpretCast<uint8_t>();
    CompareScalar(isNumber, master, -kLargestFinite, CMPMODE::GE, n);
    VectorBarrier();
    Select(master, isNumber, master, wide, SELMODE::VSEL_TENSOR_TENSOR_MODE, n);
    VectorBarrier();
}

// Overwrites `master` and `dither`.
template <typename T>
__aicore__ inline void CompressMaster(const Tile& tile, const ByteUnit& unit, const AscendC::LocalTensor<T>& weight,
                                      const SignedBytes& residual, const Floats& master, const Floats& dither,
                                      const Floats& spare) {
    using namespace AscendC;
    constexpr float kPerUnit = 1.0f / kResidualUnit<T>;
    const uint32_t n = tile.count;
    Narrow(tile, weight, master);
    VectorBarrier();
    Cast(spare, weight, RoundMode::CAST_NONE, n);
    VectorBarrier();
    Sub(BitsOf(master), BitsOf(master), BitsOf(spare), n);
    VectorBarrier();
    Cast(master, BitsOf(master), RoundMode::CAST_NONE, n);
    VectorBarrier();
    Axpy(dither, master, kPerUnit, n);
    VectorBarrier();
    if constexpr (IsSameType<T, half>::value) {
        // Half an ULP of a subnormal weight is more units than that of any other.
        constexpr float kMost = 117;
        Mins(dither, dither, kMost, n);
        VectorBarrier();
        Maxs(dither, dither, -kMost, n);
        VectorBarrier();
    }
    unit.Pack(residual, dither);
}

}  // namespace ascendstep
