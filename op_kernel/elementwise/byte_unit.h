// What a kernel needs to keep numbers in bytes, with a scale for each group of a tile. The chip takes several calls for
// each of these jobs, which would be slow on a CPU, so cpu/simd/cpu/byte_unit.h does them in its own way.
#pragma once

#include "multiples_size.h"
#include "words.h"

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

    // Returns a block of copies of each group's value, for a source with block stride 0 and repeat stride 1.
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

// The multiples of a number, modulo 2^32. CreateVecIndex starts on the scalar unit, which would have to wait for the
// vector unit in every tile, so it is called only once.
class Multiples {
public:
    __aicore__ inline Multiples(AscendC::TPipe& pipe, uint32_t factor) : factor_(factor) {
        AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
        pipe.InitBuffer(buffer, kMultiplesBytes);
        inGroup_ = buffer.Get<int32_t>();
        ofGroups_ = inGroup_[kGroupLength];
        constexpr uint32_t kMostGroups = kMultiplesBytes / sizeof(int32_t) - kGroupLength;
        AscendC::CreateVecIndex(ofGroups_, 0, kMostGroups);
        VectorBarrier();
        AscendC::Muls(inGroup_, ofGroups_, static_cast<int32_t>(factor), kGroupLength);
        VectorBarrier();
        AscendC::Muls(ofGroups_, ofGroups_, static_cast<int32_t>(factor * kGroupLength), kMostGroups);
        VectorBarrier();
    }

    // Element i of the tile becomes (first + i) * factor.
    __aicore__ inline void Fill(const Tile& tile, const ByteUnit& unit, const Words& words, uint32_t first) const {
        AscendC::Adds(words, ofGroups_, static_cast<int32_t>(first * factor_), tile.Groups());
        VectorBarrier();
        AscendC::Add(words, inGroup_, unit.Spread(words), kGroupLength, tile.Groups(), {1, 1, 0, 8, 0, 1});
        VectorBarrier();
    }

private:
    uint32_t factor_;
    Words inGroup_;
    Words ofGroups_;
};

}  // namespace ascendstep
