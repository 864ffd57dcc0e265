#include "routine.h"

#include "arithmetic.h"
#include "kernel_operator.h"
#include "runs.h"

namespace ascendstep::aicore {
namespace {

void CheckOverlap(const Site& site, InPlace inPlace, bool isExact) {
    const char* const fix = "write to another buffer";
    if (inPlace == InPlace::kWrong) {
        Report(Severity::kWrong, {rule::kOverlap, site, {"is a library routine, and cannot work in place"}, {fix}});
    } else if (!isExact) {
        Report(Severity::kWrong, PartialOverlap(site, "a source"));
    } else if (inPlace == InPlace::kTolerated) {
        Report(Severity::kTolerated, {rule::kOverlap, site, {"works in place, which CANN's documents forbid"}, {fix}});
    }
}

const char* InstructionName(Op op) {
#define ASCENDSTEP_NAME(name, ...) #name,
    static constexpr const char* kNames[] = {ASCENDSTEP_INSTRUCTIONS(ASCENDSTEP_NAME)};
#undef ASCENDSTEP_NAME
    return kNames[static_cast<int>(op)];
}

}  // namespace

uint64_t ScalarBits(Type type, double value) {
    return WithType(Types<half, float, int16_t, int32_t>{}, type, [&](auto zero) {
        return BitsOf(static_cast<decltype(zero)>(static_cast<decltype(Widen(zero))>(value)));
    });
}

Routine::Routine(const Site& site, const Scratch& scratch, const std::vector<Span>& results,
                 const std::vector<Span>& sources, InPlace inPlace)
    : core_(Core::Current()), site_(site) {
    Instruction whole(core_, site, PIPE_V);
    std::vector<Range> operands;
    for (const Span& span : sources) {
        whole.RequireAligned(span.name, span.place.address);
        operands.push_back(whole.Touch(Mode::kRead, span.name, span.place, 0, span.bytes));
    }
    for (const Span& span : results) {
        whole.RequireAligned(span.name, span.place.address);
        const Range result = whole.Touch(Mode::kWrite, span.name, span.place, 0, span.bytes);
        for (const Range& operand : operands) {
            if (result.Overlaps(operand)) CheckOverlap(site, inPlace, result.begin == operand.begin);
        }
        operands.push_back(result);
    }
    whole.Check();
    if (!scratch.isGiven) return;

    Instruction spoil(core_, site, PIPE_V);
    const Range bytes = spoil.Touch(Mode::kWrite, "sharedTmpBuffer", scratch.place, 0, scratch.bytes);
    for (const Range& operand : operands) {
        if (!operand.Overlaps(bytes)) continue;
        Report(Severity::kWrong, {rule::kOverlap,
                                  site,
                                  {"works in a sharedTmpBuffer that overlaps an operand"},
                                  {"give it a TBuf of its own"}});
    }
    spoil.Check();
    scratch_ = scratch;
    core_.undefined.Assign(BitsOfBytes(bytes), true);
}

// The scratch stays in use until the last step has finished.
Routine::~Routine() {
    if (!scratch_.isGiven || std::uncaught_exceptions() > 0) return;
    Instruction spoil(core_, site_, PIPE_V);
    spoil.Touch(Mode::kWrite, "sharedTmpBuffer", scratch_.place, 0, scratch_.bytes);
    spoil.Record();
}

Operand Routine::Take(const Operand& like, uint64_t elements) {
    Local place = core_.buffers.Static(kRoutineMemory);
    place.address += taken_ - kRoutineMemory.begin;
    // A step may run on to the end of its last repeat.
    taken_ += DivideUp(elements * like.bytes, kRepeatBytes) * kRepeatBytes;
    return like.At(place);
}

void Routine::Apply(Op op, const Operand& dst, const Operand& src, double scalar) {
    Compute(Step(InstructionName(op)), op, Lanes::Count(count), dst, src, ScalarBits(src.type, scalar));
}

void Routine::Apply(Op op, const Operand& dst, const Operand& src0, const Operand& src1) {
    Compute(Step(InstructionName(op)), op, Lanes::Count(count), dst, src0, src1);
}

void Routine::Cast(const Operand& dst, const Operand& src, AscendC::RoundMode mode) {
    Convert(Step("Cast"), mode, Lanes::Count(count), dst, src);
}

void Routine::Copy(const Operand& dst, const Operand& src) {
    if (dst.type != src.type) return Cast(dst, src, AscendC::RoundMode::CAST_NONE);
    CopyLanes(Step("Copy"), Lanes::Count(count), dst, src);
}

void Routine::Fill(const Operand& dst, uint64_t bits) {
    aicore::Fill(Step("Duplicate"), Lanes::Count(count), dst, bits);
}

void Routine::Reduce(Op op, const Operand& dst, const Operand& src) {
    constexpr uint64_t kMostPartials = kUbBytes / kRepeatBytes * 2;
    if (!partials_) partials_ = Floats(2 * kMostPartials);
    const uint64_t lanes = kRepeatBytes / src.bytes;
    const char* name = op == Op::kAdd ? "WholeReduceSum" : op == Op::kMax ? "WholeReduceMax" : "WholeReduceMin";
    Operand from = src, to = src.At(partials_->place);
    for (uint64_t left = count;; left = DivideUp(left, lanes)) {
        const bool isLast = left <= lanes;
        ReduceGroups(Step(name), op, Group::kRepeat, Lanes::Count(left), isLast ? dst.place : to.place, 1, from);
        if (isLast) return;
        from = to;
        to = to[kMostPartials];
    }
}

void Routine::ReduceAndSpread(Op op, const Operand& dst, const Operand& src) {
    const Operand blocks = dst[kSpreadFloats / 2];
    Reduce(op, dst, src);
    BroadcastToBlocks(Step("Brcb"), 1, blocks, dst.place);
    BroadcastToBlocks(Step("Brcb"), 1, dst, blocks.place);
}

// CANN transposes the matrix and adds its rows. The sums are the same, so this counts as one pass.
void Routine::RunningSum(const Operand& dst, const Operand& src) {
    Copy(dst, src);
    uint8_t* const sums = core_.At(dst.place.address);
    bool isUndefined = false;
    for (uint64_t i = 0; i < count; ++i) {
        const Range bits = BitsOfBytes({dst[i].place.address, dst[i + 1].place.address});
        isUndefined = isUndefined || core_.undefined.Any(bits);
        if (isUndefined) core_.undefined.Assign(bits, true);
        if (i > 0) Store(sums, i, Load<float>(sums, i - 1) + Load<float>(sums, i));
    }
}

void Routine::ApplyBlock(Op op, const Operand& dst, const Operand& src, const Operand& block) {
    Operand repeated = block;
    repeated.blockStride = repeated.repeatStride = 0;
    core_.mask = {true, count, 0};
    Compute(Step(InstructionName(op)), op, Lanes::Repeat(0, 1, false), dst, src, repeated);
    core_.mask = {};
}

Site Routine::Step(const char* instruction) {
    core_.pipes.Order(PIPE_V, PIPE_V);
    return {instruction, site_.caller};
}

}  // namespace ascendstep::aicore
