// The host's side of the library routines. The simulator's routines work in any scratch, so the sizes here are not
// CANN's: the least is one repeat, and the most is one copy of the source.
#pragma once

#include <algorithm>
#include <cstring>

#include "graph/tensor.h"
#include "kernel_tiling/kernel_tiling.h"
#include "tiling/platform/platform_ascendc.h"

// In a file that also holds a kernel, the names of the data types may be macros.
#ifndef DT_FLOAT
#include "graph/types.h"
#endif

namespace optiling {

#define ASCENDSTEP_SOFTMAX_ACCESSORS(name)             \
    uint32_t get_##name() const { return this->name; } \
    void set_##name(uint32_t value) { this->name = value; }

// The kernel's struct behind accessors, which is how most host code holds it.
template <typename Fields>
struct SoftMaxAccessors : Fields {
    ASCENDSTEP_SOFTMAX_TILING_FIELDS(ASCENDSTEP_SOFTMAX_ACCESSORS)

    size_t GetDataSize() const { return sizeof(Fields); }

    // It writes nothing to a buffer that is too small.
    void SaveToBuffer(void* data, size_t capacity) const {
        if (capacity >= sizeof(Fields)) std::memcpy(data, this, sizeof(Fields));
    }
};
#undef ASCENDSTEP_SOFTMAX_ACCESSORS

using SoftMaxTiling = SoftMaxAccessors<::SoftMaxTiling>;
using LogSoftMaxTiling = SoftMaxAccessors<::LogSoftMaxTiling>;

}  // namespace optiling

namespace ascendstep {

inline constexpr uint32_t kLeastScratch = 256;

inline uint32_t MostScratch(const ge::Shape& shape, uint32_t typeSize) {
    return std::max<int64_t>(kLeastScratch, (shape.GetShapeSize() * typeSize + 31) / 32 * 32);
}

inline void ScratchSizes(const ge::Shape& shape, uint32_t typeSize, uint32_t& most, uint32_t& least) {
    most = MostScratch(shape, typeSize);
    least = kLeastScratch;
}

// All rows are taken in one go.
template <typename Tiling>
void TileSoftMax(const ge::Shape& shape, uint32_t typeSize, Tiling& tiling) {
    const auto columns = static_cast<uint32_t>(shape.GetDim(shape.GetDimNum() - 1));
    const uint32_t rows = columns ? shape.GetShapeSize() / columns : 0, blockLength = 32 / typeSize;
    tiling = {rows, columns, rows * columns, rows, blockLength, rows * blockLength,
              rows, columns, rows * columns, rows, blockLength, rows * blockLength,
              1};
}

}  // namespace ascendstep

namespace AscendC {

using TensorShape = ge::Shape;

enum class ReducePattern : uint32_t { AR, RA };

#define ASCENDSTEP_SCRATCH_SIZES(name)                                                                    \
    inline void Get##name##MaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool, uint32_t& most, \
                                         uint32_t& least) {                                               \
        ascendstep::ScratchSizes(shape, typeSize, most, least);                                           \
    }                                                                                                     \
    inline void Get##name##TmpBufferFactorSize(uint32_t, uint32_t& copies, uint32_t& extraBytes) {        \
        copies = 1, extraBytes = 0;                                                                       \
    }
// clang-format off
#define ASCENDSTEP_ELEMENTWISE_ROUTINES(X)                                                                       \
    X(Acos) X(Acosh) X(Asin) X(Asinh) X(Atan) X(Atanh) X(Axpy) X(Ceil) X(Clamp) X(Cos) X(Cosh) X(Erf) X(Erfc)    \
    X(Floor) X(Fmod) X(Frac) X(GeGLU) X(Lgamma) X(Log) X(Log2) X(Log10) X(Sigmoid) X(Sign) X(Sin) X(Sinh) X(Tan) \
    X(Tanh) X(Trunc) X(Xor)
// clang-format on
ASCENDSTEP_ELEMENTWISE_ROUTINES(ASCENDSTEP_SCRATCH_SIZES)
#undef ASCENDSTEP_ELEMENTWISE_ROUTINES
#undef ASCENDSTEP_SCRATCH_SIZES

inline constexpr auto GetSwishTmpSize = GetSigmoidMaxMinTmpSize;
inline constexpr auto GetSiluTmpSize = GetSigmoidMaxMinTmpSize;

inline bool GetExpMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool, uint32_t& most, uint32_t& least) {
    ascendstep::ScratchSizes(shape, typeSize, most, least);
    return true;
}

inline void GetRoundMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const ge::Shape& shape, uint32_t typeSize,
                                  bool, uint32_t& most, uint32_t& least) {
    ascendstep::ScratchSizes(shape, typeSize, most, least);
}

inline void GetPowerMaxMinTmpSize(const ge::Shape& base, const ge::Shape& exponent, bool, uint32_t typeSize, bool,
                                  uint32_t& most, uint32_t& least) {
    ascendstep::ScratchSizes(base.GetShapeSize() > 1 ? base : exponent, typeSize, most, least);
}

inline void GetPowerTmpBufferFactorSize(bool, bool, bool, uint32_t, uint32_t& copies, uint32_t& extraBytes) {
    copies = 1, extraBytes = 0;
}

inline void GetSwiGLUMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t& most, uint32_t& least, bool) {
    ascendstep::ScratchSizes(shape, typeSize, most, least);
}

inline constexpr auto GetGeluMaxMinTmpSize = ascendstep::ScratchSizes;
inline constexpr auto GetGeluMaxTmpSize = ascendstep::MostScratch;
inline uint32_t GetGeluMinTmpSize(const ge::Shape&, uint32_t) { return ascendstep::kLeastScratch; }

inline void GetSumMaxMinTmpSize(uint32_t, uint32_t, bool, uint32_t& most, uint32_t& least) {
    most = least = ascendstep::kLeastScratch;
}
inline void GetMeanMaxMinTmpSize(uint32_t, uint32_t, uint32_t, bool, uint32_t& most, uint32_t& least) {
    most = least = ascendstep::kLeastScratch;
}

inline void GetCumSumMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool, bool, uint32_t& most,
                                   uint32_t& least) {
    ascendstep::ScratchSizes(shape, typeSize, most, least);
}

inline void GetReduceSumMaxMinTmpSize(const ge::Shape& shape, int /*dataType*/, ReducePattern, bool, bool,
                                      uint32_t& most, uint32_t& least) {
    ascendstep::ScratchSizes(shape, sizeof(float), most, least);
}
inline constexpr auto GetReduceMaxMaxMinTmpSize = GetReduceSumMaxMinTmpSize;
inline constexpr auto GetReduceMinMaxMinTmpSize = GetReduceSumMaxMinTmpSize;

inline void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const ge::Shape& shape,
                                      const ge::Shape&, uint32_t typeSize, bool, uint32_t& most, uint32_t& least) {
    ascendstep::ScratchSizes(shape, typeSize, most, least);
}

// Sort does merge in its scratch, which holds a record of 8 bytes for each score.
inline uint32_t GetSortTmpSize(const platform_ascendc::PlatformAscendC&, uint32_t count, uint32_t) { return 8 * count; }
inline uint32_t GetConcatTmpSize(const platform_ascendc::PlatformAscendC&, uint32_t, uint32_t) { return 0; }

inline uint32_t GetSoftMaxMaxTmpSize(const ge::Shape& shape, uint32_t typeSize, bool) {
    return ascendstep::MostScratch(shape, typeSize);
}
inline uint32_t GetSoftMaxMinTmpSize(const ge::Shape&, uint32_t, bool) { return ascendstep::kLeastScratch; }
inline uint32_t GetSoftMaxGradMaxTmpSize(const ge::Shape& shape, uint32_t typeSize, bool, bool) {
    return ascendstep::MostScratch(shape, typeSize);
}
inline uint32_t GetSoftMaxGradMinTmpSize(const ge::Shape&, uint32_t, bool, bool) { return ascendstep::kLeastScratch; }
inline constexpr auto GetLogSoftMaxMaxTmpSize = GetSoftMaxMaxTmpSize;
inline constexpr auto GetLogSoftMaxMinTmpSize = GetSoftMaxMinTmpSize;

inline void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t, ::SoftMaxTiling& tiling) {
    ascendstep::TileSoftMax(shape, typeSize, tiling);
}
inline void SoftMaxGradTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t, ::SoftMaxTiling& tiling,
                                  bool = false) {
    ascendstep::TileSoftMax(shape, typeSize, tiling);
}
inline void LogSoftMaxTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t, ::LogSoftMaxTiling& tiling) {
    ascendstep::TileSoftMax(shape, typeSize, tiling);
}

}  // namespace AscendC
