// Turns a count, or a mask with repeats and strides, into runs of elements that are consecutive in every operand.
#pragma once

#include <bitset>
#include <vector>

#include "ascendstep/ascendc/lanes.h"
#include "instruction.h"

namespace ascendstep::aicore {

inline constexpr uint32_t kRepeatBytes = AscendC::ONE_REPEAT_BYTE_SIZE;
inline constexpr uint32_t kMaxRepeats = AscendC::MAX_REPEAT_TIMES;
inline constexpr uint32_t kMaxLanes = 128;
inline constexpr uint32_t kMaxStreams = 4;
inline constexpr uint64_t kBlockBits = kBlockBytes * kByteBits;

// The lanes that are on, in each repeat.
struct Repeats {
    // Loads the core's mask register as the call would.
    Repeats(Core& core, const Site& site, const Lanes& call, uint32_t elementBytes, uint32_t maxRepeats = kMaxRepeats);

    bool IsOn(uint64_t repeat, uint32_t lane) const { return mask[lane] && repeat * lanes + lane < elements; }

    uint32_t lanes;
    bool isDense;  // The count form, which ignores strides.
    uint64_t count;
    uint64_t elements;
    std::bitset<kMaxLanes> mask;
};

// An operand's layout. All is in bits, because Compare writes and Select reads one bit for each lane.
struct Stream {
    static Stream Of(const char* name, const Operand& operand);
    // Elements of `bits` bits, with no gaps.
    static Stream Packed(const char* name, const Local& place, uint32_t bits, uint32_t lanes);

    uint64_t Offset(uint64_t repeat, uint32_t lane) const {
        return repeat * repeatStride + lane * bits / kBlockBits * blockStride + lane * bits % kBlockBits;
    }

    Range BitsAt(uint64_t offset, uint64_t count) const {
        const uint64_t begin = place.address * kByteBits + offset;
        return {begin, begin + count * bits};
    }

    const char* name;
    Local place;
    uint32_t bits;
    uint64_t blockStride;
    uint64_t repeatStride;
};

using Streams = std::vector<Stream>;

struct Run {
    uint64_t count;
    std::array<uint64_t, kMaxStreams> offsets;
};

std::vector<Run> FindRuns(const Repeats& repeats, const Streams& streams);

// Checks the alignment and the bounds of one stream, and adds its bytes to the instruction.
void TouchRuns(Instruction& instruction, Mode mode, const Streams& streams, size_t index, const std::vector<Run>& runs);

}  // namespace ascendstep::aicore
