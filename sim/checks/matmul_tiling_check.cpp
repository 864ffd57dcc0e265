// The limits of a TCubeTiling, which a kernel may have filled in by hand.
#include "ascendstep/matrix_core.h"
#include "buffers.h"
#include "product.h"
#include "report.h"

namespace ascendstep::aicore {
namespace {

constexpr char kAskForTiling[] = "take the tiling from GetTiling, with the kernel's types and transposes";

void RequireBase(const Site& site, const char* name, int64_t side, int64_t unit) {
    RequireRange(site, name, side, 1, kL0CBytes, kAskForTiling);
    if (side % unit == 0) return;
    Fail(rule::kMisaligned, site, {"has ", name, " ", side, ", which is no multiple of ", unit}, {kAskForTiling});
}

void RequireMdlDepth(const Site& site, const char* name, int64_t depth, int64_t step, int64_t stepK,
                     int64_t blocksOfK) {
    if (depth != step * stepK && depth != 2 * step * stepK) {
        Fail(rule::kLimit, site, {"has ", name, " ", depth, ", and CFG_MDL needs ", step * stepK, " or twice that"},
             {kAskForTiling});
    }
    if (step == 1 || stepK >= blocksOfK) return;
    Fail(rule::kLimit, site, {"has a step of ", step, " along M or N, for which CFG_MDL needs all of K in L1"},
         {kAskForTiling});
}

}  // namespace

void CheckMatmulTiling(const Site& site, const MatmulObject& object) {
    const TCubeTiling& t = object.tiling;
#define ASCENDSTEP_REQUIRE(field, least, most) RequireRange(site, #field, t.field, least, most, kAskForTiling)
    ASCENDSTEP_REQUIRE(singleCoreM, 1, INT32_MAX);
    ASCENDSTEP_REQUIRE(singleCoreN, 1, INT32_MAX);
    ASCENDSTEP_REQUIRE(singleCoreK, 1, INT32_MAX);
    ASCENDSTEP_REQUIRE(depthA1, 1, kL1Bytes);
    ASCENDSTEP_REQUIRE(depthB1, 1, kL1Bytes);
    ASCENDSTEP_REQUIRE(stepM, 1, kL1Bytes);
    ASCENDSTEP_REQUIRE(stepN, 1, kL1Bytes);
    ASCENDSTEP_REQUIRE(stepKa, 1, kL1Bytes);
    ASCENDSTEP_REQUIRE(stepKb, 1, kL1Bytes);
    ASCENDSTEP_REQUIRE(dbL0A, 1, 2);
    ASCENDSTEP_REQUIRE(dbL0B, 1, 2);
    ASCENDSTEP_REQUIRE(dbL0C, 1, 2);
    ASCENDSTEP_REQUIRE(isBias, 0, 1);
    ASCENDSTEP_REQUIRE(iterateOrder, 0, 1);
#undef ASCENDSTEP_REQUIRE

    const int64_t bytes = SizeOf(object.a.type);
    const bool isKInnermost = !object.a.mayTranspose && object.b.mayTranspose;
    RequireBase(site, "baseM", t.baseM, kFractalSide);
    RequireBase(site, "baseN", t.baseN, kFractalSide);
    RequireBase(site, "baseK", t.baseK, isKInnermost ? kBlockBytes / bytes : kFractalSide);

    const int64_t blockA = bytes * t.baseM * t.baseK;
    const int64_t blockB = bytes * t.baseN * t.baseK;
    const int64_t sumsInRow = int64_t{sizeof(float)} * t.baseN;
    const int64_t bias = t.isBias * t.baseN * SizeOf(object.bias.type);
    RequireRange(site, "a use in bytes of L0A of", blockA * t.dbL0A, 0, kL0InputBytes, kAskForTiling);
    RequireRange(site, "a use in bytes of L0B of", blockB * t.dbL0B, 0, kL0InputBytes, kAskForTiling);
    RequireRange(site, "a use in bytes of L0C of", sumsInRow * t.baseM * t.dbL0C, 0, kL0CBytes, kAskForTiling);
    RequireRange(site, "a use in bytes of the bias table of", t.isBias * sumsInRow, 0, kBiasTableBytes, kAskForTiling);
    RequireRange(site, "a use in bytes of L1 of", blockA * t.depthA1 + blockB * t.depthB1 + bias, 0, kL1Bytes,
                 kAskForTiling);

    if (!object.isMdl) return;
    const int64_t blocksOfK = DivideUp(t.singleCoreK, t.baseK);
    RequireMdlDepth(site, "depthA1", t.depthA1, t.stepM, t.stepKa, blocksOfK);
    RequireMdlDepth(site, "depthB1", t.depthB1, t.stepN, t.stepKb, blocksOfK);
}

}  // namespace ascendstep::aicore
