// Library routines on the rows or columns of a matrix.
#pragma once

#include "ascendstep/ascendc/instructions.h"
#include "ascendstep/ascendc/lanes.h"
#include "kernel_tiling/kernel_tiling.h"

namespace ascendstep::aicore {

// Each row has `columns` elements that count, and starts `pitch` elements after the one before.
struct RowLayout {
    uint32_t rows;
    uint32_t pitch;
    uint32_t columns;
};

void ReduceRows(const Site& site, Op op, const Operand& dst, const Local& src, const RowLayout& layout,
                const Scratch& scratch);
void AverageRows(const Site& site, const Operand& dst, const Local& src, const RowLayout& layout, bool inFloat,
                 const Scratch& scratch);
void ReduceAxis(const Site& site, Op op, bool isLastAxis, const Operand& dst, const Local& src, const uint32_t* shape,
                bool isPadded, const Scratch& scratch);
void AccumulateAxis(const Site& site, bool isLastAxis, const Operand& dst, const Source& lastRow, const Local& src,
                    const RowLayout& layout, const Scratch& scratch);

// `sums` and `maxima` are null, or get a block for each row.
void NormaliseRows(const Site& site, bool takesLog, const Operand& dst, const Operand* sums, const Operand* maxima,
                   const Local& src, const RowLayout& layout, const Scratch& scratch);
void DifferentiateSoftMax(const Site& site, bool isFront, const Operand& dst, const Local& grad, const Local& src,
                          const RowLayout& layout, const Scratch& scratch);

}  // namespace ascendstep::aicore

namespace AscendC {

struct SumParams {
    uint32_t outter = 1;
    uint32_t inner;
    uint32_t n;
};

struct MeanParams {
    uint32_t outter = 1;
    uint32_t inner;
    uint32_t n;
};

template <typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const aicore::Scratch& scratch, const SumParams& params,
         ASCENDSTEP_CALLER) {
    ASCENDSTEP_EXPECT_TYPE(Sum, T, half, float);
    aicore::ReduceRows({"Sum", caller}, aicore::Op::kAdd, dst, PlaceOf(src), {params.outter, params.inner, params.n},
                       scratch);
}

template <typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SumParams& params, ASCENDSTEP_CALLER) {
    Sum(dst, src, aicore::Scratch{}, params, caller);
}

template <typename T, typename Sums = T, bool isReuseSource = false, bool isBasicBlock = false, int32_t reduceDim = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, const aicore::Scratch& scratch,
          const MeanParams& params, ASCENDSTEP_CALLER) {
    ASCENDSTEP_EXPECT_TYPE(Mean, T, half, float);
    aicore::AverageRows({"Mean", caller}, dst, PlaceOf(src), {params.outter, params.inner, params.n},
                        std::is_same_v<Sums, float>, scratch);
}

template <typename T, typename Sums = T, bool isReuseSource = false, bool isBasicBlock = false, int32_t reduceDim = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, const MeanParams& params, ASCENDSTEP_CALLER) {
    Mean<T, Sums>(dst, src, aicore::Scratch{}, params, caller);
}

// R marks the axis that is reduced.
namespace Pattern::Reduce {
struct AR : std::true_type {};
struct RA : std::false_type {};
}  // namespace Pattern::Reduce

#define ASCENDSTEP_REDUCE_AXIS(name, op, ...)                                                                          \
    template <typename T, typename Axes, bool isReuseSource = false>                                                   \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const aicore::Scratch& scratch,                    \
              const uint32_t shape[], bool isPadded, ASCENDSTEP_CALLER) {                                              \
        ASCENDSTEP_EXPECT_TYPE(name, T, __VA_ARGS__);                                                                  \
        aicore::ReduceAxis({#name, caller}, aicore::Op::op, Axes::value, dst, PlaceOf(src), shape, isPadded, scratch); \
    }                                                                                                                  \
    template <typename T, typename Axes, bool isReuseSource = false>                                                   \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t shape[], bool isPadded,             \
              ASCENDSTEP_CALLER) {                                                                                     \
        name<T, Axes>(dst, src, aicore::Scratch{}, shape, isPadded, caller);                                           \
    }
ASCENDSTEP_REDUCE_AXIS(ReduceSum, kAdd, float)
ASCENDSTEP_REDUCE_AXIS(ReduceMax, kMax, half, float)
ASCENDSTEP_REDUCE_AXIS(ReduceMin, kMin, half, float)
#undef ASCENDSTEP_REDUCE_AXIS

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE };

struct CumSumConfig {
    bool isLastAxis = true;
    bool isReuseSource = false;
    bool outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};

struct CumSumInfo {
    uint32_t outter = 0;
    uint32_t inner = 0;
};

inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};

template <typename T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src,
            const aicore::Scratch& scratch, const CumSumInfo& info, ASCENDSTEP_CALLER) {
    ASCENDSTEP_EXPECT_TYPE(CumSum, T, half, float);
    aicore::AccumulateAxis({"CumSum", caller}, config.isLastAxis, dst,
                           config.outputLastRow ? lastRow : aicore::Source{}, PlaceOf(src),
                           {info.outter, info.inner, info.inner}, scratch);
}

template <typename T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src, const CumSumInfo& info,
            ASCENDSTEP_CALLER) {
    CumSum<T, config>(dst, lastRow, src, aicore::Scratch{}, info, caller);
}

struct SoftMaxShapeInfo {
    uint32_t srcM = 0;
    uint32_t srcK = 0;
    uint32_t oriSrcM = 0;
    uint32_t oriSrcK = 0;
};

}  // namespace AscendC

namespace ascendstep::aicore {

// With no shape, the tiling gives it.
template <typename T, bool isDataFormatNZ, typename Tiling>
RowLayout SoftMaxLayout(const Tiling& tiling, const AscendC::SoftMaxShapeInfo& shape,
                        [[maybe_unused]] const Caller& caller) {
    static_assert(!isDataFormatNZ, "The simulator has SoftMax only for format ND");
    ASCENDSTEP_EXPECT_TYPE(SoftMax, T, half, float);
    if (shape.srcM == 0 || shape.srcK == 0) return {tiling.srcM, tiling.srcK, tiling.srcK};
    return {shape.srcM, shape.srcK, shape.oriSrcK};
}

}  // namespace ascendstep::aicore

namespace AscendC {

template <typename T, bool isReuseSource = false, bool isBasicBlock = false, bool isDataFormatNZ = false, typename U>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& maxima,
             const LocalTensor<T>& src, const aicore::Scratch& scratch, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shape = {}, ASCENDSTEP_CALLER) {
    const aicore::Operand statistics[] = {sums, maxima};
    aicore::NormaliseRows({"SoftMax", caller}, false, dst, statistics, statistics + 1, PlaceOf(src),
                          aicore::SoftMaxLayout<T, isDataFormatNZ>(tiling, shape, caller), scratch);
}

template <typename T, bool isReuseSource = false, bool isBasicBlock = false, bool isDataFormatNZ = false, typename U>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& maxima,
             const LocalTensor<T>& src, const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {},
             ASCENDSTEP_CALLER) {
    SoftMax<T, false, false, isDataFormatNZ>(dst, sums, maxima, src, aicore::Scratch{}, tiling, shape, caller);
}

template <typename T, bool isReuseSource = false, bool isBasicBlock = false>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const aicore::Scratch& scratch,
             const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}, ASCENDSTEP_CALLER) {
    aicore::NormaliseRows({"SoftMax", caller}, false, dst, nullptr, nullptr, PlaceOf(src),
                          aicore::SoftMaxLayout<T, false>(tiling, shape, caller), scratch);
}

template <typename T, bool isReuseSource = false, bool isBasicBlock = false>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shape = {}, ASCENDSTEP_CALLER) {
    SoftMax(dst, src, aicore::Scratch{}, tiling, shape, caller);
}

// As CANN documents it, the logarithm is to base 10.
template <typename T, bool isReuseSource = false, bool isDataFormatNZ = false>
void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sums, const LocalTensor<T>& maxima,
                const LocalTensor<T>& src, const aicore::Scratch& scratch, const LogSoftMaxTiling& tiling,
                const SoftMaxShapeInfo& shape = {}, ASCENDSTEP_CALLER) {
    const aicore::Operand statistics[] = {sums, maxima};
    aicore::NormaliseRows({"LogSoftMax", caller}, true, dst, statistics, statistics + 1, PlaceOf(src),
                          aicore::SoftMaxLayout<T, isDataFormatNZ>(tiling, shape, caller), scratch);
}

// If `isFront`, dst gets only each row's sum of grad * src, in a block of its own.
template <typename T, bool isReuseSource = false, bool isDataFormatNZ = false>
void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                 const aicore::Scratch& scratch, const SoftMaxTiling& tiling, bool isFront = false,
                 const SoftMaxShapeInfo& shape = {}, ASCENDSTEP_CALLER) {
    aicore::DifferentiateSoftMax({"SoftmaxGrad", caller}, isFront, dst, PlaceOf(grad), PlaceOf(src),
                                 aicore::SoftMaxLayout<T, isDataFormatNZ>(tiling, shape, caller), scratch);
}

template <typename T, bool isReuseSource = false, bool isDataFormatNZ = false>
void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                 const SoftMaxTiling& tiling, bool isFront = false, const SoftMaxShapeInfo& shape = {},
                 ASCENDSTEP_CALLER) {
    SoftmaxGrad<T, false, isDataFormatNZ>(dst, grad, src, aicore::Scratch{}, tiling, isFront, shape, caller);
}

template <typename T, bool isBasicBlock = false, bool isDataFormatNZ = false>
void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                      const aicore::Scratch& scratch, const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {},
                      ASCENDSTEP_CALLER) {
    SoftmaxGrad<T, false, isDataFormatNZ>(dst, grad, src, scratch, tiling, true, shape, caller);
}

template <typename T, bool isBasicBlock = false, bool isDataFormatNZ = false>
void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                      const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}, ASCENDSTEP_CALLER) {
    SoftmaxGrad<T, false, isDataFormatNZ>(dst, grad, src, aicore::Scratch{}, tiling, true, shape, caller);
}

}  // namespace AscendC
