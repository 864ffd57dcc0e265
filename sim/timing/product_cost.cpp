#include "timing/product_cost.h"

#include "ascendstep/matrix_core.h"
#include "product.h"
#include "timing/l2_cache.h"

namespace ascendstep::aicore::timing {
namespace {

// Rows this far apart do not fit the stride of a copy, so Matmul copies each by itself.
constexpr int64_t kFarPitch = 65535;
// The offsets of a matrix's rows within a line repeat after at most this many.
constexpr int64_t kRowsSampled = 256;

// How A or B passes through L1. Its side is M for A, and N for B.
struct OperandInL1 {
    const Matrix& stored;
    bool rowsRunAlongK;
    int64_t side, base, step, stepK, depth;
    // The loop over the outer operand's blocks contains the loop over the other's.
    bool isOuter;

    int64_t Blocks() const { return DivideUp(side, base); }
};

Loads OneLoad(const Matrix& stored, int64_t rows, int64_t columns) {
    const uint64_t rowBytes = columns * SizeOf(stored.type);
    const int64_t sampled = std::min(rows, kRowsSampled);
    double charged = 0;
    for (int64_t row = 0; row < sampled; ++row) {
        const uint64_t begin = stored.place.address + stored.OffsetOf(row);
        charged += ChargedBytes({begin, begin + rowBytes});
    }
    return {stored.pitch >= kFarPitch ? rows : 1.0, static_cast<double>(rows), charged * rows / sampled};
}

void Add(Loads& sum, const Loads& loads, double times) {
    sum.count += loads.count * times;
    sum.rows += loads.rows * times;
    sum.bytes += loads.bytes * times;
}

// Returns how often the whole operand is loaded.
double Passes(const MatmulObject& object, const OperandInL1& operand, const OperandInL1& other) {
    const int64_t blocksOfK = DivideUp(object.k, object.tiling.baseK);
    const bool holdsAllOfK = object.isMdl ? operand.stepK >= blocksOfK : operand.depth >= blocksOfK * operand.step;
    if (holdsAllOfK && (operand.isOuter || operand.Blocks() <= operand.step)) return 1;
    if (!operand.isOuter) return DivideUp(other.Blocks(), other.step);
    // The Norm template keeps what its two buffers leave of the depth.
    const double kept = object.isMdl ? 0 : std::max<double>(operand.depth - 2, 0) / (blocksOfK * operand.step);
    return kept + (1 - kept) * other.Blocks();
}

// The Norm template loads one base block at a time, and MDL a whole step of them.
void AddLoads(ProductWork& work, const MatmulObject& object, const OperandInL1& operand, const OperandInL1& other) {
    const int64_t stepOfSide = object.isMdl ? operand.step : 1;
    const int64_t stepOfK = object.isMdl ? operand.stepK : 1;
    const int64_t side = std::min(operand.side, operand.base * stepOfSide);
    const int64_t k = std::min<int64_t>(object.k, object.tiling.baseK * stepOfK);
    const Loads one = operand.rowsRunAlongK ? OneLoad(operand.stored, side, k) : OneLoad(operand.stored, k, side);
    const double loads = Passes(object, operand, other) * operand.side / side * object.k / k;
    Add(work.firstLoads, one, 1);
    Add(work.loads, one, loads);
    if (loads > 1 && operand.depth < 2 * stepOfSide * stepOfK) work.overlapsL1 = false;
}

double LoadCycles(const Loads& loads, const Fitted& fitted) {
    return loads.count * fitted.loadStartCycles + loads.rows * fitted.loadRowCycles +
           loads.bytes / fitted.loadBytesPerCycle;
}

}  // namespace

ProductWork::ProductWork(const Product& product) {
    const MatmulObject& object = product.object;
    const TCubeTiling& t = object.tiling;
    const bool goesAlongN = t.iterateOrder == 1;
    const OperandInL1 a{product.a, !object.a.isTransposed, object.m, t.baseM, t.stepM, t.stepKa, t.depthA1, goesAlongN};
    const OperandInL1 b{product.b, object.b.isTransposed, object.n, t.baseN, t.stepN, t.stepKb, t.depthB1, !goesAlongN};
    AddLoads(*this, object, a, b);
    AddLoads(*this, object, b, a);

    resultBlocks = a.Blocks() * b.Blocks();
    baseBlocks = resultBlocks * DivideUp(object.k, t.baseK);
    bytesWritten = product.c.rows * product.c.RowBytes();
    // A cycle multiplies 16 x 16 x 16 in 16 bits, and a quarter of that in float.
    const uint64_t depth = object.a.type != Type::kFloat ? 16 : object.usesHf32 ? 8 : 4;
    const double fractalsOfM = DivideUp(object.m, kFractalSide), fractalsOfN = DivideUp(object.n, kFractalSide);
    arithmetic = fractalsOfM * fractalsOfN * DivideUp(object.k, depth);
    const double stripBytes = kFractalSide * WholeBlocks(object.k * SizeOf(object.a.type));
    movesToL0 =
        stripBytes * (fractalsOfM * b.Blocks() / kL0ABytesPerCycle + fractalsOfN * a.Blocks() / kL0BBytesPerCycle);
    scalar = baseBlocks * (object.isMdl ? kMdlScalarCycles : kNormScalarCycles);
    overlapsL0 = t.dbL0A == 2 && t.dbL0B == 2;
    overlapsResults = t.dbL0C == 2;
}

double ProductWork::Cycles(const Fitted& fitted) const {
    const double loading = LoadCycles(loads, fitted);
    const double firstLoad = LoadCycles(firstLoads, fitted);
    const double multiplying = arithmetic + baseBlocks * kMultiplyStartCycles;
    const double lastWrite = bytesWritten / resultBlocks / kMatrixWriteBytesPerCycle;
    const double otherWrites = lastWrite * (resultBlocks - 1);
    const double inL0 = overlapsL0 ? std::max(multiplying, movesToL0) : multiplying + movesToL0;
    const double computing = overlapsResults ? std::max(inL0, otherWrites) : inL0 + otherWrites;
    // A single buffer in L1 is loaded again only when it has been moved to L0.
    const double feeding = loading - firstLoad + (overlapsL1 ? 0 : movesToL0);
    return firstLoad + std::max({feeding, computing, scalar}) + lastWrite;
}

}  // namespace ascendstep::aicore::timing
