// The fast path of the vector calls, for the tiles of register_pipeline.h.
//
// Each function returns whether it did the call's work. If not, the call goes on to ascendc/src like any other. Once a
// tile's arithmetic is inlined, the compiler knows every condition here, and only the SIMD instructions remain.
#pragma once

#include "cpu/elements.h"
// The formulas need the registers' overloads.
#include "ascendstep/ascendc/formulas.h"
#include "ascendstep/ascendc/lanes.h"

// Kernels round counts up to what the chip needs, and ignore the results of the unwritten elements.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

namespace ascendstep::aicore::simd {

using AscendC::LocalTensor;
using AscendC::RoundMode;

inline constexpr uint32_t kRepeatFloats = AscendC::B32_DATA_NUM_PER_REPEAT;
inline constexpr uint32_t kBlockFloats = AscendC::B32_DATA_NUM_PER_BLOCK;

template <typename T>
bool IsTileOrScalar(const LocalTensor<T>& tensor) {
    return TileOf(tensor) != nullptr;
}

template <typename T>
bool IsTileOrScalar(const T&) {
    return true;
}

// A call fits if it covers whole registers of a tile, or the one value that a tile has for its group.
template <typename... Operands>
bool Fits(uint32_t count, const Operands&... operands) {
    const bool isWhole = count > 0 && count <= kRepeatFloats && count % kCount == 0;
    return (isWhole || count == 1) && (IsTileOrScalar(operands) && ...);
}

// Whether a call with a mask covers just the 64 floats of a tile.
template <typename T>
bool IsOneRepeat(const Lanes& lanes, const LocalTensor<T>& tensor) {
    return lanes.setsMask && !lanes.mask.isBits && lanes.mask.low == kRepeatFloats && lanes.number == 1 &&
           tensor.GetSize() >= kRepeatFloats;
}

template <typename Visit>
bool ForEachPart(uint32_t count, Visit visit) {
#pragma GCC unroll 16
    for (uint32_t first = 0; first < count; first += kCount) visit(Part{first, count == 1});
    return true;
}

template <Op op, typename T, typename V>
void Apply(Part part, const LocalTensor<T>& dst, V a, V b) {
    V d{};
    if constexpr (RuleOf<op>::kReadsDst) d = part.Read(dst);
    part.Write(dst, RuleOf<op>::template Apply<T>(a, b, d));
}

// Any row of the instruction table. `second` is a tensor or a scalar.
template <Op op, typename T, typename U, typename Second>
bool Compute(uint32_t count, const LocalTensor<T>& dst, const LocalTensor<U>& src, const Second& second) {
    if constexpr (!RuleOf<op>::Supported::template kHas<T>) {
        return false;
    } else if constexpr (RuleOf<op>::kForm == Form::BITWISE || op == Op::kNot) {
        // Bits do not care how they are grouped, and kernels use these calls on words.
        const auto words = [](const LocalTensor<T>& tensor) { return tensor.template ReinterpretCast<uint32_t>(); };
        return count % 2 == 0 && Fits(count / 2, dst, src, second) && ForEachPart(count / 2, [&](Part part) {
                   Apply<op>(part, words(dst), part.Read(words(src)), part.Read(words(second)));
               });
    } else {
        return Fits(count, dst, src, second) &&
               ForEachPart(count, [&](Part part) { Apply<op>(part, dst, part.Read(src), part.Read(second)); });
    }
}

// A block stride of 0 repeats the first block, which is how a kernel broadcasts after Brcb.
template <typename T>
auto ReadStrided(Part part, const LocalTensor<T>& src, uint32_t blockStride) {
    if (blockStride == 1) return part.Read(src);
    const auto block = BitCast<F32>(Part{part.first % kBlockFloats}.Read(src));
    return BitCast<decltype(part.Read(src))>(FromLanes([&](uint32_t lane) { return block[lane % kBlockFloats]; }));
}

// One repeat, whose sources have block strides of 0 or 1.
template <Op op, typename T, typename U>
bool ComputeRepeat(const Lanes& lanes, const AscendC::BinaryRepeatParams& params, const LocalTensor<T>& dst,
                   const LocalTensor<U>& src0, const LocalTensor<U>& src1) {
    if constexpr (std::is_same_v<U, float> || std::is_same_v<U, int32_t>) {
        if (!IsOneRepeat(lanes, dst) || !Fits(kRepeatFloats, dst, src0, src1)) return false;
        if (params.dstBlkStride != 1 || params.src0BlkStride > 1 || params.src1BlkStride > 1) return false;
        return ForEachPart(kRepeatFloats, [&](Part part) {
            Apply<op>(part, dst, ReadStrided(part, src0, params.src0BlkStride),
                      ReadStrided(part, src1, params.src1BlkStride));
        });
    }
    return false;
}

// Takes whole floats, or integers.
template <typename To, typename V>
I32 Saturated(V value) {
    using Limits = std::numeric_limits<To>;
    constexpr bool isFloat = std::is_same_v<V, F32>;
    using Number = std::conditional_t<isFloat, float, int32_t>;
    constexpr auto kLeast = static_cast<Number>(Limits::min());
    constexpr auto kMost = static_cast<Number>(Limits::max());
    const V above = value > kLeast ? value : kLeast - V{};
    const I32 inside = __builtin_convertvector((value == value) & (above < kMost) ? above : V{}, I32);
    return value >= kMost ? int32_t{Limits::max()} - I32{} : inside;
}

template <typename To, typename From>
bool Convert(uint32_t count, RoundMode mode, const LocalTensor<To>& dst, const LocalTensor<From>& src) {
    constexpr bool needsDeqScale = std::is_same_v<From, int32_t> && std::is_same_v<To, half>;
    if constexpr (sizeof(To) > 4 || sizeof(From) > 4 || needsDeqScale) {
        return false;
    } else {
        constexpr bool makesWhole = std::is_integral_v<To> || std::is_same_v<To, From>;
        if (!makesWhole && mode != RoundMode::CAST_NONE && mode != RoundMode::CAST_RINT) return false;
        return Fits(count, dst, src) && ForEachPart(count, [&](Part part) {
                   auto value = part.Read(src);
                   if constexpr (makesWhole && !std::is_integral_v<From>) value = RoundToWhole(value, mode);
                   if constexpr (std::is_integral_v<To>) {
                       part.Write(dst, Saturated<To>(value));
                   } else {
                       part.Write(dst, __builtin_convertvector(value, F32));
                   }
               });
    }
}

template <typename T, typename Bits, typename Second>
bool Compare(uint32_t count, AscendC::CMPMODE mode, const LocalTensor<Bits>& dst, const LocalTensor<T>& src,
             const Second& second) {
    // The chip makes a kernel round this count up to whole repeats.
    count = count < src.GetSize() ? count : src.GetSize();
    if (!Fits(count, dst, src, second)) return false;
    uint64_t bits = 0;
    ForEachPart(count, [&](Part part) {
        bits |= uint64_t{BitsWhere(Holds(mode, part.Read(src), part.Read(second)))} << part.first;
    });
    std::memcpy(TileOf(dst), &bits, (count + 7) / 8);
    return true;
}

template <typename T, typename Bits, typename Second>
bool Select(uint32_t count, const LocalTensor<T>& dst, const LocalTensor<Bits>& mask, const LocalTensor<T>& src,
            const Second& second) {
    if constexpr (std::is_same_v<T, float>) {
        using Piece = std::conditional_t<(kCount > 8), uint16_t, uint8_t>;
        return Fits(count, dst, mask, src, second) && ForEachPart(count, [&](Part part) {
                   const uint32_t bits = LoadAs<Piece>(TileOf(mask) + part.first / 8) >> part.first % 8;
                   part.Write(dst, Blend(bits, part.Read(src), part.Read(second)));
               });
    }
    return false;
}

template <typename T>
bool Fill(uint32_t count, const LocalTensor<T>& dst, const T& scalar) {
    return Fits(count, dst) && ForEachPart(count, [&](Part part) { part.WriteBits(dst, part.Bits(scalar)); });
}

template <typename T>
bool FillWithIndices(uint32_t count, const LocalTensor<T>& dst, const T& first) {
    return Fits(count, dst) && ForEachPart(count, [&](Part part) {
               const auto start = part.Read(first);
               part.Write(dst, start + __builtin_convertvector(BitCast<I32>(Indices() + part.first), decltype(+start)));
           });
}

template <typename T>
bool BroadcastToBlocks(int64_t repeats, uint32_t blockStride, const LocalTensor<T>& dst, const LocalTensor<T>& src) {
    if constexpr (std::is_same_v<T, float>) {
        if (repeats != 1 || blockStride != 1 || dst.GetSize() < kRepeatFloats) return false;
        return Fits(kRepeatFloats, dst, src) && ForEachPart(kRepeatFloats, [&](Part part) {
                   part.Write(
                       dst, FromLanes([&](uint32_t lane) {
                           return LoadAs<float>(TileOf(src) + (part.first + lane) / kBlockFloats * sizeof(float));
                       }));
               });
    }
    return false;
}

// Combines the neighbours among the lanes of two registers.
template <Op op>
F32 CombinePairs(F32 low, F32 high) {
    const auto at = [&](uint32_t lane) { return lane < kCount ? low[lane % kCount] : high[lane % kCount]; };
    return Combined<op>(FromLanes([&](uint32_t pair) { return at(2 * pair); }),
                        FromLanes([&](uint32_t pair) { return at(2 * pair + 1); }));
}

// Reduces `count` floats to one register, in the chip's order.
template <Op op, uint32_t count>
F32 Reduced(const LocalTensor<float>& src, uint32_t first) {
    if constexpr (count == kCount) {
        return Part{first}.Read(src);
    } else {
        return CombinePairs<op>(Reduced<op, count / 2>(src, first), Reduced<op, count / 2>(src, first + count / 2));
    }
}

template <Op op, typename T>
bool ReduceRepeat(const Lanes& lanes, uint32_t blockStride, AscendC::ReduceOrder order, const LocalTensor<T>& dst,
                  const LocalTensor<T>& src) {
    if constexpr (std::is_same_v<T, float>) {
        if (!IsOneRepeat(lanes, src) || !Fits(kRepeatFloats, dst, src)) return false;
        if (blockStride != 1 || order != AscendC::ReduceOrder::ORDER_ONLY_VALUE) return false;
        F32 results = Reduced<op, kRepeatFloats>(src, 0);
#pragma GCC unroll 4
        for (int width = kCount; width > 1; width /= 2) results = CombinePairs<op>(results, results);
        StoreAt<float>(TileOf(dst), results[0]);
        return true;
    }
    return false;
}

}  // namespace ascendstep::aicore::simd

#pragma GCC diagnostic pop
