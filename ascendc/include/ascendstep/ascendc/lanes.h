// The mask register, and which elements a vector call works on: the first `count`, or masked repeats.
#pragma once

#include "ascendstep/ascendc/tensor.h"

namespace ascendstep::aicore {

// The `mask` argument: a number of leading lanes, or a bit for each lane.
struct Mask {
    template <typename T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, bool> = true>
    Mask(T leading) : low(static_cast<uint64_t>(leading)) {}
    Mask(const uint64_t bits[]) : low(bits[0]), high(bits[1]), isBits(true) {}

    uint64_t low;
    uint64_t high = 0;
    bool isBits = false;
};

struct Lanes {
    static Lanes Count(int64_t count, bool setsMask = true) { return {true, count, 0, setsMask}; }
    // The chip takes `repeats` as a uint8_t. Here it arrives whole, so that 256 is reported and not taken for 0.
    static Lanes Repeat(Mask mask, int64_t repeats, bool setsMask = true) { return {false, repeats, mask, setsMask}; }

    bool isCount;
    int64_t number;
    Mask mask;
    bool setsMask;
};

// Strides count 32-byte blocks.
struct Operand {
    template <typename T>
    Operand(const AscendC::LocalTensor<T>& tensor, uint32_t blocks = 1, uint32_t repeats = 8)
        : place(PlaceOf(tensor)), type(kTypeOf<T>), bytes(sizeof(T)), blockStride(blocks), repeatStride(repeats) {}

    // An operand of the same type, elsewhere.
    Operand At(const Local& other) const {
        Operand moved = *this;
        moved.place = other;
        return moved;
    }

    Operand operator[](uint64_t offset) const {
        return At({place.address + offset * bytes, place.buffer, place.lease});
    }

    Local place;
    Type type;
    uint32_t bytes;
    uint32_t blockStride;
    uint32_t repeatStride;
};

// An input of a library routine: a tensor, the bits of a scalar, or nothing.
struct Source {
    Source() = default;
    template <typename T>
    Source(const AscendC::LocalTensor<T>& tensor) : kind(kTensor), place(PlaceOf(tensor)) {}
    explicit Source(uint64_t bits) : kind(kScalar), scalar(bits) {}

    enum { kAbsent, kTensor, kScalar } kind = kAbsent;
    Local place;
    uint64_t scalar = 0;
};

// Where a library routine keeps its intermediate results. If it is given no tensor, it takes unused Unified Buffer.
struct Scratch {
    Scratch() = default;
    Scratch(const AscendC::LocalTensor<uint8_t>& tensor)
        : isGiven(true), place(PlaceOf(tensor)), bytes(tensor.GetSize()) {}

    bool isGiven = false;
    Local place;
    uint32_t bytes = 0;
};

void LoadMaskRegister(const Site& site, const Mask& mask, uint32_t elementBytes);

}  // namespace ascendstep::aicore

namespace AscendC {

struct UnaryRepeatParams {
    UnaryRepeatParams() = default;
    UnaryRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint8_t dstRepeat, uint8_t srcRepeat)
        : dstBlkStride(dstBlock), srcBlkStride(srcBlock), dstRepStride(dstRepeat), srcRepStride(srcRepeat) {}

    // The reserved members stand where CANN has settings that the simulator does not model.
    uint32_t reservedHead = 0;
    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint16_t srcBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t srcRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t reservedTail[3] = {};
};

struct BinaryRepeatParams {
    BinaryRepeatParams() = default;
    BinaryRepeatParams(uint8_t dstBlock, uint8_t src0Block, uint8_t src1Block, uint8_t dstRepeat, uint8_t src0Repeat,
                       uint8_t src1Repeat)
        : dstBlkStride(dstBlock),
          src0BlkStride(src0Block),
          src1BlkStride(src1Block),
          dstRepStride(dstRepeat),
          src0RepStride(src0Repeat),
          src1RepStride(src1Repeat) {}

    uint32_t reservedHead = 0;
    uint8_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src0BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src1BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src0RepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src1RepStride = DEFAULT_REPEAT_STRIDE;
};

// The operand `name`, with its strides from `params`.
#define ASCENDSTEP_STRIDED(name) ::ascendstep::aicore::Operand(name, params.name##BlkStride, params.name##RepStride)

enum class MaskMode : uint8_t { NORMAL, COUNTER };
inline constexpr uint64_t MASK_PLACEHOLDER = 0;

void SetMaskCount();
void SetMaskNorm();
void ResetMask();

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low, ASCENDSTEP_CALLER) {
    const uint64_t bits[] = {low, high};
    aicore::LoadMaskRegister({"SetVectorMask", caller}, bits, sizeof(T));
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t length, ASCENDSTEP_CALLER) {
    if constexpr (mode == MaskMode::COUNTER) {
        SetVectorMask<T, mode>(0, length, caller);
    } else {
        aicore::LoadMaskRegister({"SetVectorMask", caller}, length, sizeof(T));
    }
}

// Not in CANN's documents, but much used by its own kernels.
struct AscendCUtils {
    static constexpr int32_t GetC0Size() { return ONE_BLK_SIZE; }
    static constexpr int32_t GetC0Count(int32_t elementBytes) { return ONE_BLK_SIZE / elementBytes; }

    template <typename T>
    static void SetMask(int32_t length, ASCENDSTEP_CALLER) {
        SetVectorMask<T>(length, caller);
    }

    template <typename T>
    static void SetMask(uint64_t high, uint64_t low, ASCENDSTEP_CALLER) {
        SetVectorMask<T>(high, low, caller);
    }
};

}  // namespace AscendC

// The compiler's own names for the same.
inline void set_mask_count() { AscendC::SetMaskCount(); }
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_vector_mask(uint64_t high, uint64_t low, ASCENDSTEP_CALLER) {
    AscendC::SetVectorMask<half>(high, low, caller);
}
