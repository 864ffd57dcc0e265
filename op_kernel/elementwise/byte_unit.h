// What a kernel needs to keep numbers in bytes, with a scale for each group of a tile. The chip takes several calls for
// each of these jobs, which would be slow on a CPU, so cpu/simd/cpu/byte_unit.h does them in its own way.
#pragma once

#include "tile.h"

namespace ascendstep {

// Each call ends with a barrier. `perGroup` has a value for each group of the tile.
class ByteUnit {
public:
    // Every call overwrites `spare`, which has at least two bytes for each element.
    template <typename T>
    __aicore__ inline ByteUnit(const Tile& tile, const AscendC::LocalTensor<T>& spare)
        : count_(tile.count), groups_(tile.Groups()), spare_(spare.template ReinterpretCast<float>()) {}

    // To float or int32. Bytes convert only to and from half.
    template <typename T, typename Byte>
    __aicore__ inline void Unpack(const AscendC::LocalTensor<T>& values,
                                  const AscendC::LocalTensor<Byte>& bytes) const {
        using AscendC::RoundMode;
        constexpr RoundMode kMode = AscendC::IsSameType<T, float>::value ? RoundMode::CAST_NONE : RoundMode::CAST_RINT;
        AscendC::Cast(spare_.ReinterpretCast<half>(), bytes, RoundMode::CAST_NONE, count_);
        VectorBarrier();
        AscendC::Cast(values, spare_.ReinterpretCast<half>(), kMode, count_);
        VectorBarrier();
    }

    // Rounds to nearest and saturates. A NaN becomes 0.
    template <typename Byte>
    __aicore__ inline void Pack(const AscendC::LocalTensor<Byte>& bytes, const Floats& values) const {
        // Rounding to odd first makes the two casts round as one would.
        AscendC::Cast(spare_.ReinterpretCast<half>(), values, AscendC::RoundMode::CAST_ODD, count_);
        VectorBarrier();
        AscendC::Cast(bytes, spare_.ReinterpretCast<half>(), AscendC::RoundMode::CAST_RINT, count_);
        VectorBarrier();
    }

    // These two take no negative value. Reducing by blocks twice takes a sixth of WholeReduceMax's time.
    __aicore__ inline void Largest(const Floats& perGroup, const Floats& values) const {
        AscendC::BlockReduceMax(spare_, values, groups_, kGroupLength, 1, 1, kBlocksPerRepeat);
        VectorBarrier();
        AscendC::BlockReduceMax(perGroup, spare_, BlockRepeats(), kGroupLength, 1, 1, kBlocksPerRepeat);
        VectorBarrier();
    }

    __aicore__ inline void Smallest(const Floats& perGroup, const Floats& values) const {
        AscendC::BlockReduceMin(spare_, values, groups_, kGroupLength, 1, 1, kBlocksPerRepeat);
        VectorBarrier();
        AscendC::BlockReduceMin(perGroup, spare_, BlockRepeats(), kGroupLength, 1, 1, kBlocksPerRepeat);
        VectorBarrier();
    }

    // Returns a block of copies of each group's value, for the second source of a call with ByGroup().
    template <typename T>
    __aicore__ inline AscendC::LocalTensor<T> Spread(const AscendC::LocalTensor<T>& perGroup) const {
        AscendC::Brcb(spare_.ReinterpretCast<T>(), perGroup, BlockRepeats(), {1, kBlocksPerRepeat});
        VectorBarrier();
        return spare_.ReinterpretCast<T>();
    }

private:
    static constexpr uint32_t kBlocksPerRepeat = 8;

    // The repeats that cover a block for each group. The last may work on garbage, which nothing reads.
    __aicore__ inline uint32_t BlockRepeats() const { return (groups_ + kBlocksPerRepeat - 1) / kBlocksPerRepeat; }

    uint32_t count_;
    uint32_t groups_;
    Floats spare_;
};

}  // namespace ascendstep
