// What library routines are written with: checked instructions, a barrier before each, and memory of their own.
#pragma once

#include "ascendstep/ascendc/instructions.h"
#include "ascendstep/ascendc/lanes.h"
#include "instruction.h"

namespace ascendstep::aicore {

uint64_t ScalarBits(Type type, double value);

// Whether a result may take a source's place. It is tolerated where CANN's documents forbid it and its code allows it.
enum class InPlace { kWrong, kTolerated, kAllowed };

class Routine {
public:
    // One of the kernel's tensors, and how many of its bytes the routine spans.
    struct Span {
        const char* name;
        Local place;
        uint64_t bytes;
    };

    // Checks the call as a whole, so that the barriers inside cannot hide a race with what came before.
    Routine(const Site& site, const Scratch& scratch, const std::vector<Span>& results,
            const std::vector<Span>& sources, InPlace inPlace = InPlace::kWrong);
    Routine(const Routine&) = delete;
    ~Routine();

    // Room for `count` elements, of the type of `like` or of float.
    Operand Take(const Operand& like, uint64_t count);
    Operand Floats(uint64_t count) { return Take(AscendC::LocalTensor<float>(), count); }

    // Each step works on the first `count` elements.
    void Apply(Op op, const Operand& dst, const Operand& src, double scalar = 0);
    void Apply(Op op, const Operand& dst, const Operand& src0, const Operand& src1);
    void Cast(const Operand& dst, const Operand& src, AscendC::RoundMode mode);
    // It converts between half and float, if the types differ.
    void Copy(const Operand& dst, const Operand& src);
    void Fill(const Operand& dst, uint64_t bits);
    // Writes one element.
    void Reduce(Op op, const Operand& dst, const Operand& src);
    // Fills a repeat of floats with the result. `dst` has room for kSpreadFloats.
    void ReduceAndSpread(Op op, const Operand& dst, const Operand& src);
    static constexpr uint64_t kSpreadFloats = 128;
    // Element i of `dst` is the sum of the floats of `src` up to i.
    void RunningSum(const Operand& dst, const Operand& src);
    // Applies `op` with a second source that is one block, as ReduceAndSpread leaves it.
    void ApplyBlock(Op op, const Operand& dst, const Operand& src, const Operand& block);

    uint64_t count = 0;

private:
    // The cost model knows an instruction by its name.
    Site Step(const char* instruction);

    Core& core_;
    const Site& site_;
    Scratch scratch_;
    uint64_t taken_ = kRoutineMemory.begin;
    std::optional<Operand> partials_;
};

}  // namespace ascendstep::aicore
