// What the host's tiling of Matmul and SoftMax hands to the kernel. Names and layout are CANN 8.1's.
#pragma once

#include <cstdint>

// clang-format off
#define ASCENDSTEP_CUBE_TILING_FIELDS(X)                                                        \
    X(usedCoreNum) X(M) X(N) X(Ka) X(Kb)                                                        \
    X(singleCoreM) X(singleCoreN) X(singleCoreK) X(baseM) X(baseN) X(baseK)                     \
    X(depthA1) X(depthB1) X(stepM) X(stepN) X(isBias) X(transLength) X(iterateOrder)            \
    X(shareMode) X(shareL1Size) X(shareL0CSize) X(shareUbSize)                                  \
    X(batchM) X(batchN) X(singleBatchM) X(singleBatchN) X(stepKa) X(stepKb)                     \
    X(depthAL1CacheUB) X(depthBL1CacheUB) X(dbL0A) X(dbL0B) X(dbL0C)                            \
    X(ALayoutInfoB) X(ALayoutInfoS) X(ALayoutInfoN) X(ALayoutInfoG) X(ALayoutInfoD)             \
    X(BLayoutInfoB) X(BLayoutInfoS) X(BLayoutInfoN) X(BLayoutInfoG) X(BLayoutInfoD)             \
    X(CLayoutInfoB) X(CLayoutInfoS1) X(CLayoutInfoN) X(CLayoutInfoG) X(CLayoutInfoS2)           \
    X(BatchNum) X(reserved)
// clang-format on

struct TCubeTiling {
#define ASCENDSTEP_FIELD(name) int32_t name = 0;
    ASCENDSTEP_CUBE_TILING_FIELDS(ASCENDSTEP_FIELD)
#undef ASCENDSTEP_FIELD
};

static_assert(sizeof(TCubeTiling) == 200);

// clang-format off
#define ASCENDSTEP_SOFTMAX_TILING_FIELDS(X)                                                                  \
    X(srcM) X(srcK) X(srcSize) X(outMaxM) X(outMaxK) X(outMaxSize) X(splitM) X(splitK) X(splitSize)          \
    X(reduceM) X(reduceK) X(reduceSize) X(rangeM) X(tailM) X(tailSplitSize) X(tailReduceSize)
// clang-format on

#define ASCENDSTEP_FIELD(name) uint32_t name = 0;
struct SoftMaxTiling {
    ASCENDSTEP_SOFTMAX_TILING_FIELDS(ASCENDSTEP_FIELD)
};

struct LogSoftMaxTiling {
    ASCENDSTEP_SOFTMAX_TILING_FIELDS(ASCENDSTEP_FIELD)
};
#undef ASCENDSTEP_FIELD

// CANN 9 has them here too.
namespace AscendC::tiling {
using ::LogSoftMaxTiling;
using ::SoftMaxTiling;
using ::TCubeTiling;
}  // namespace AscendC::tiling
