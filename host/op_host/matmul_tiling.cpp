#include <algorithm>

#include "ascendstep/matrix_core.h"
#include "tiling/tiling_api.h"

namespace matmul_tiling {
namespace {

using ascendstep::kFractalSide;

constexpr int32_t kRefused = -1;
constexpr int32_t kFree = -1;
constexpr int64_t kBlockBytes = 32;

int64_t PartsOf(int64_t length, int64_t part) { return (length + part - 1) / part; }
int64_t WholeFractals(int64_t length) { return PartsOf(length, kFractalSide) * kFractalSide; }
int64_t BytesOf(DataType type) { return type == DataType::DT_FLOAT ? 4 : 2; }
DataType Canonical(DataType type) { return type == DataType::DT_BFLOAT16 ? DataType::DT_BF16 : type; }
int64_t GivenOr(int64_t given, int64_t otherwise) { return given == kFree ? otherwise : given; }

int32_t Keep(DataType& kept, DataType type) {
    kept = Canonical(type);
    return 0;
}

}  // namespace

int32_t MatmulApiTilingBase::SetAType(TPosition, CubeFormat, DataType type, bool) { return Keep(a_, type); }
int32_t MatmulApiTilingBase::SetBType(TPosition, CubeFormat, DataType type, bool) { return Keep(b_, type); }
int32_t MatmulApiTilingBase::SetCType(TPosition, CubeFormat, DataType type) { return Keep(c_, type); }
int32_t MatmulApiTilingBase::SetBiasType(TPosition, CubeFormat, DataType type) { return Keep(bias_, type); }

int32_t MatmulApiTilingBase::EnableBias(bool isBias) {
    result_.isBias = isBias;
    return 0;
}

int32_t MatmulApiTilingBase::SetShape(int32_t m, int32_t n, int32_t k) {
    shape_ = {m, n, k};
    if (result_.M == 0) SetOrgShape(m, n, k);
    return 0;
}

int32_t MatmulApiTilingBase::SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }

int32_t MatmulApiTilingBase::SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
    if (std::min({m, n, ka, kb}) <= 0) return kRefused;
    result_.M = m;
    result_.N = n;
    result_.Ka = ka;
    result_.Kb = kb;
    return 0;
}

int32_t MatmulApiTilingBase::SetFixSplit(int32_t m, int32_t n, int32_t k) {
    const auto isLegal = [](int32_t side, int64_t unit) { return side == kFree || (side > 0 && side % unit == 0); };
    if (!isLegal(m, kFractalSide) || !isLegal(n, kFractalSide) || !isLegal(k, kBlockBytes / BytesOf(a_)))
        return kRefused;
    base_ = {m, n, k};
    return 0;
}

int32_t MatmulApiTilingBase::SetBufferSpace(int32_t l1, int32_t l0C, int32_t ub, int32_t biasTable) {
    if (std::min({l1, l0C, ub, biasTable}) < kFree) return kRefused;
    l1Bytes_ = l1;
    l0CBytes_ = l0C;
    return 0;
}

int32_t MatmulApiTilingBase::SetTraverse(MatrixTraverse traverse) {
    result_.iterateOrder = traverse == MatrixTraverse::FIRSTN;
    return 0;
}

int64_t MatmulApiTilingBase::GetTiling(TCubeTiling& tiling) {
    if (shape_.m == kFree) shape_.m = result_.M;
    if (shape_.n == kFree) shape_.n = result_.N;
    if (shape_.k == kFree) shape_.k = result_.Ka;
    const bool hasShapes = result_.M > 0 && std::min({shape_.m, shape_.n, shape_.k}) > 0;
    if (!hasShapes || !HasLegalTypes() || !SplitOverCores() || !FitBuffers()) return kRefused;
    tiling = result_;
    return 0;
}

bool MatmulApiTilingBase::HasLegalTypes() const {
    const bool isBiasLegal = bias_ == DataType::DT_FLOAT || (bias_ == DataType::DT_FLOAT16 && a_ == bias_);
    return a_ == b_ && (c_ == DataType::DT_FLOAT || c_ == a_) && (isBiasLegal || !result_.isBias);
}

// Starts from the block that the vendor recommends, and halves it until it fits.
bool MatmulApiTilingBase::FitBuffers() {
    using ascendstep::kL0InputBytes;
    TCubeTiling& t = result_;
    const int64_t l1 = std::min(GivenOr(l1Bytes_, INT32_MAX), ascendstep::kL1Bytes);
    const int64_t l0C = std::min(GivenOr(l0CBytes_, INT32_MAX), ascendstep::kL0CBytes);
    const int64_t bytes = BytesOf(a_);
    const int64_t sumBytes = BytesOf(DataType::DT_FLOAT);
    int64_t m = GivenOr(base_.m, std::min<int64_t>(WholeFractals(t.singleCoreM), 128));
    int64_t n = GivenOr(base_.n, std::min<int64_t>(WholeFractals(t.singleCoreN), 256));
    for (;;) {
        const int64_t biasBytes = t.isBias * n * sumBytes;
        const int64_t kInL1 = (l1 - biasBytes) / (m + n) / bytes;
        const int64_t kInBoth = std::min(kL0InputBytes / std::max(m, n) / bytes, kInL1);
        const int64_t kOfTwoBuffers = std::max(kInBoth / 2 / kFractalSide * kFractalSide, kFractalSide);
        const int64_t k = GivenOr(base_.k, std::min(kOfTwoBuffers, WholeFractals(t.singleCoreK)));
        if (k <= kInBoth && m * n * sumBytes <= l0C && biasBytes <= ascendstep::kBiasTableBytes) {
            const int64_t buffersInL1 = std::min<int64_t>(kInL1 / k, 2);
            t.baseM = m;
            t.baseN = n;
            t.baseK = k;
            t.stepM = t.stepN = t.dbL0C = 1;
            t.stepKa = t.stepKb = std::min(kInL1 / k / buffersInL1, PartsOf(t.singleCoreK, k));
            t.depthA1 = t.depthB1 = buffersInL1 * t.stepKa;
            t.dbL0A = 2 * m * k * bytes <= kL0InputBytes ? 2 : 1;
            t.dbL0B = 2 * n * k * bytes <= kL0InputBytes ? 2 : 1;
            return true;
        }
        const bool mayHalveM = base_.m == kFree && m > kFractalSide;
        const bool mayHalveN = base_.n == kFree && n > kFractalSide;
        if (!mayHalveM && !mayHalveN) return false;
        int64_t& side = mayHalveM && (m > n || !mayHalveN) ? m : n;
        side = WholeFractals(side / 2);
    }
}

bool MatmulApiTiling::SplitOverCores() {
    result_.usedCoreNum = 1;
    result_.singleCoreM = shape_.m;
    result_.singleCoreN = shape_.n;
    result_.singleCoreK = shape_.k;
    return true;
}

int32_t MultiCoreMatmulTiling::SetDim(int32_t dim) {
    cores_ = dim;
    return 0;
}

int32_t MultiCoreMatmulTiling::SetSingleShape(int32_t m, int32_t n, int32_t k) {
    single_ = {m, n, k};
    return 0;
}

int32_t MultiCoreMatmulTiling::GetSingleShape(int32_t& m, int32_t& n, int32_t& k) {
    m = result_.singleCoreM;
    n = result_.singleCoreN;
    k = result_.singleCoreK;
    return 0;
}

int32_t MultiCoreMatmulTiling::GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim) {
    if (result_.usedCoreNum == 0) return kRefused;
    dim = result_.usedCoreNum;
    mDim = PartsOf(shape_.m, result_.singleCoreM);
    nDim = PartsOf(shape_.n, result_.singleCoreN);
    return 0;
}

// Chooses the smallest tiles that the cores can cover, and of those the squarest.
bool MultiCoreMatmulTiling::SplitOverCores() {
    const auto partOf = [](int64_t length, int64_t parts, int32_t given) {
        return GivenOr(given, std::min(WholeFractals(PartsOf(length, parts)), length));
    };
    std::pair<int64_t, int64_t> best{INT64_MAX, 0};
    for (int64_t rows = 1; rows <= std::min<int64_t>(cores_, PartsOf(shape_.m, kFractalSide)); ++rows) {
        const int64_t m = partOf(shape_.m, rows, single_.m);
        const int64_t n = partOf(shape_.n, cores_ / rows, single_.n);
        if (m <= 0 || n <= 0) return false;
        const int64_t used = PartsOf(shape_.m, m) * PartsOf(shape_.n, n);
        if (used > cores_ || std::pair(m * n, m + n) >= best) continue;
        best = {m * n, m + n};
        result_.usedCoreNum = used;
        result_.singleCoreM = m;
        result_.singleCoreN = n;
    }
    result_.singleCoreK = GivenOr(single_.k, shape_.k);
    return best.first != INT64_MAX && result_.singleCoreK > 0;
}

}  // namespace matmul_tiling
