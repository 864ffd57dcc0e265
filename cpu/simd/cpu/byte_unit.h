// op_kernel/elementwise/byte_unit.h for a CPU, which converts between bytes and words without going through half.
#pragma once

#include "elementwise/words.h"

namespace ascendstep {
inline namespace simd {

class ByteUnit {
public:
    template <typename T>
    ByteUnit(const Tile&, const AscendC::LocalTensor<T>& spare) : spare_(spare.template ReinterpretCast<float>()) {}

    template <typename T, typename Byte>
    void Unpack(const AscendC::LocalTensor<T>& values, const AscendC::LocalTensor<Byte>& bytes) const {
        aicore::simd::ForEachPart(kGroupLength, [&](Part part) {
            part.Write(values, __builtin_convertvector(part.Read(bytes), decltype(part.Read(values))));
        });
    }

    template <typename Byte>
    void Pack(const AscendC::LocalTensor<Byte>& bytes, const Floats& values) const {
        using namespace lanes;
        // A float that is added to this one is rounded to a whole number, which is then in its lowest bits.
        constexpr float kWhole = 0x1.8p23f;
        const I32 least = BitCast<int32_t>(kWhole + std::numeric_limits<Byte>::min()) - I32{};
        const I32 most = BitCast<int32_t>(kWhole + std::numeric_limits<Byte>::max()) - I32{};
        aicore::simd::ForEachPart(kGroupLength, [&](Part part) {
            const F32 value = part.Read(values);
            const I32 whole = BitCast<I32>(value == value ? value + kWhole : kWhole - F32{});
            part.Write(bytes, aicore::Smaller(aicore::Larger(whole, least), most));
        });
    }

    // Floats that are not negative have the order of their bits, with NaN as the largest.
    void Largest(const Floats& perGroup, const Floats& values) const { Reduce<aicore::Op::kMax>(perGroup, values); }
    void Smallest(const Floats& perGroup, const Floats& values) const { Reduce<aicore::Op::kMin>(perGroup, values); }

    template <typename T>
    AscendC::LocalTensor<T> Spread(const AscendC::LocalTensor<T>& perGroup) const {
        const lanes::F32 copies = Part{0, true}.Read(perGroup.template ReinterpretCast<float>());
        aicore::simd::ForEachPart(aicore::simd::kBlockFloats, [&](Part part) { part.Write(spare_, copies); });
        return spare_.ReinterpretCast<T>();
    }

private:
    using Part = aicore::simd::Part;

    template <aicore::Op op>
    static void Reduce(const Floats& perGroup, const Floats& values) {
        using namespace lanes;
        const AscendC::LocalTensor<int32_t> words = values.ReinterpretCast<int32_t>();
        I32 result = Part{}.Read(words);
        aicore::simd::ForEachPart(kGroupLength,
                                  [&](Part part) { result = aicore::Combined<op>(result, part.Read(words)); });
#pragma GCC unroll 4
        for (uint32_t width = kCount / 2; width > 0; width /= 2) {
            const auto floats = BitCast<F32>(result);
            const F32 swapped = aicore::simd::FromLanes([&](uint32_t lane) { return floats[lane ^ width]; });
            result = aicore::Combined<op>(result, BitCast<I32>(swapped));
        }
        Part{0, true}.Write(perGroup, BitCast<F32>(result));
    }

    Floats spare_;
};

class Multiples {
public:
    Multiples(AscendC::TPipe&, uint32_t factor) : factor_(factor) {}

    void Fill(const Tile&, const ByteUnit&, const Words& words, uint32_t first) const {
        aicore::simd::ForEachPart(kGroupLength, [&](aicore::simd::Part part) {
            part.Write(words, lanes::Indices() * factor_ + (first + part.first) * factor_);
        });
    }

private:
    uint32_t factor_;
};

}  // namespace simd
}  // namespace ascendstep
