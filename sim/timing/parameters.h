// The numbers of the cost model, in cycles of a vector core. docs/profile.md gives the source of each.
#pragma once

#include <cstdint>

namespace ascendstep::aicore::timing {

// What benchmarks/modelled/fit.cpp finds from the vendor's timings of Add and of Matmul.
struct Fitted {
    double hbmBytesPerCycle = 16.7;    // For each vector core that the chip has. Any core may use another's share.
    double writeBytesPerCycle = 27.7;  // Out of one core.
    double readLatency = 419;
    double issueCycles = 2.17;  // Of the scalar pipe, for each call.
    double vectorStartCycles = 22.2;
    // Of a matrix core's copies to L1.
    double loadStartCycles = 14.3;
    double loadRowCycles = 3.45;
    double loadBytesPerCycle = 151;
};

// Read off the vendor's other measurements.
inline constexpr double kReadBytesPerCycle = 58.6;  // Into one core.
inline constexpr double kCopyIssueCycles = 20;
inline constexpr double kScalarAccessCycles = 11;
inline constexpr double kLaunchCycles = 770;
inline constexpr double kLaunchCyclesPerCore = 81;
inline constexpr uint64_t kLineBytes = 512;

// A matrix core's, from CANN's description of the platform and its tables of rates.
inline constexpr double kMatrixWriteBytesPerCycle = 86;
inline constexpr double kL0ABytesPerCycle = 256;
inline constexpr double kL0BBytesPerCycle = 128;

// For each base block, read off the pipes' times in the cases of Matmul that are fitted.
inline constexpr double kMultiplyStartCycles = 61;
inline constexpr double kNormScalarCycles = 449;
inline constexpr double kMdlScalarCycles = 324;

// Assumed, for want of a measurement.
inline constexpr double kTilingBytesPerCycle = 8;
inline constexpr double kSyncAllLatencies = 2;
// The request, the operands, the result and the answer each go through global memory.
inline constexpr double kProductLatencies = 4;

}  // namespace ascendstep::aicore::timing
