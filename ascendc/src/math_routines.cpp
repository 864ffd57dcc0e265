// The elementwise library routines.
#include "ascendstep/ascendc/math_routines.h"

#include "arithmetic.h"
#include "routine.h"
#include "runs.h"

namespace ascendstep::aicore {
namespace {

std::vector<Routine::Span> SpansOf(const Source& src0, const Source& src1, uint64_t bytes) {
    std::vector<Routine::Span> spans;
    if (src0.kind == Source::kTensor)
        spans.push_back({src1.kind == Source::kTensor ? "src0" : "src", src0.place, bytes});
    if (src1.kind == Source::kTensor) spans.push_back({"src1", src1.place, bytes});
    return spans;
}

Operand AsFloats(Routine& routine, const Operand& tensor) {
    if (tensor.type == Type::kFloat) return tensor;
    const Operand floats = routine.Floats(routine.count);
    routine.Copy(floats, tensor);
    return floats;
}

// y = x / (1 + exp(-beta * gate)), where y may be the gate.
void Gate(Routine& routine, const Operand& y, const Operand& x, const Operand& gate, double beta) {
    routine.Apply(Op::kMuls, y, gate, -beta);
    routine.Apply(Op::kExp, y, y);
    routine.Apply(Op::kAdds, y, y, 1);
    routine.Apply(Op::kDiv, y, x, y);
}

// The approximation with tanh.
void GeluOf(Routine& routine, const Operand& y, const Operand& x) {
    routine.Apply(Op::kMul, y, x, x);
    routine.Apply(Op::kMul, y, y, x);
    routine.Apply(Op::kMuls, y, y, 0.044715);
    routine.Apply(Op::kAdd, y, y, x);
    Gate(routine, y, x, y, std::sqrt(8 / M_PI));
}

// All three are floats, and y is apart from the sources.
void Follow(Routine& routine, Recipe recipe, const Operand& y, const Operand& a, const Operand& b, float factor) {
    using AscendC::RoundMode;
    switch (recipe) {
        case Recipe::kFloor:
            return routine.Cast(y, a, RoundMode::CAST_FLOOR);
        case Recipe::kCeil:
            return routine.Cast(y, a, RoundMode::CAST_CEIL);
        case Recipe::kRound:
            return routine.Cast(y, a, RoundMode::CAST_RINT);
        case Recipe::kTrunc:
            return routine.Cast(y, a, RoundMode::CAST_TRUNC);
        case Recipe::kFrac:
            routine.Cast(y, a, RoundMode::CAST_TRUNC);
            return routine.Apply(Op::kSub, y, a, y);
        case Recipe::kLog2:
        case Recipe::kLog10:
            routine.Apply(Op::kLn, y, a);
            return routine.Apply(Op::kMuls, y, y, recipe == Recipe::kLog2 ? M_LOG2E : M_LOG10E);
        case Recipe::kExp:
            return routine.Apply(Op::kExp, y, a);
        case Recipe::kClampMin:
            return routine.Apply(Op::kMaxs, y, a, factor);
        case Recipe::kClampMax:
            return routine.Apply(Op::kMins, y, a, factor);
        case Recipe::kGelu:
            return GeluOf(routine, y, a);
        case Recipe::kFasterGelu:
            return Gate(routine, y, a, a, 1.702);
        case Recipe::kSilu:
        case Recipe::kSwish:
            return Gate(routine, y, a, a, factor);
        case Recipe::kSwiGLU:
            Gate(routine, y, b, b, factor);
            return routine.Apply(Op::kMul, y, y, a);
        case Recipe::kGeGLU:
            GeluOf(routine, y, b);
            return routine.Apply(Op::kMul, y, y, a);
        case Recipe::kXor:
            break;
    }
}

void ExclusiveOr(Routine& routine, const Operand& dst, const Operand& a, const Operand& b) {
    const Operand notBoth = routine.Take(dst, routine.count);
    routine.Apply(Op::kAnd, notBoth, a, b);
    routine.Apply(Op::kNot, notBoth, notBoth);
    routine.Apply(Op::kOr, dst, a, b);
    routine.Apply(Op::kAnd, dst, dst, notBoth);
}

// CANN's logarithms are one Ln and at most one Muls, each of which works in place.
InPlace InPlaceOf(Op op) { return op == Op::kLog ? InPlace::kTolerated : InPlace::kWrong; }

InPlace InPlaceOf(Recipe recipe) {
    if (recipe == Recipe::kLog2 || recipe == Recipe::kLog10) return InPlace::kTolerated;
    const bool isDocumented = recipe == Recipe::kRound || recipe == Recipe::kTrunc || recipe == Recipe::kGelu ||
                              recipe == Recipe::kFasterGelu;
    return isDocumented ? InPlace::kAllowed : InPlace::kWrong;
}

}  // namespace

void ComputeRoutine(const Site& site, Op op, uint32_t count, const Operand& dst, const Source& src0, const Source& src1,
                    const Scratch& scratch) {
    const uint64_t bytes = uint64_t{count} * dst.bytes;
    Routine routine(site, scratch, {{"dst", dst.place, bytes}}, SpansOf(src0, src1, bytes), InPlaceOf(op));
    routine.count = count;
    const auto tensorOf = [&](const Source& source) {
        if (source.kind == Source::kTensor) return dst.At(source.place);
        const Operand filled = routine.Take(dst, count);
        routine.Fill(filled, source.scalar);
        return filled;
    };
    const Operand first = tensorOf(src0);
    if (src1.kind == Source::kAbsent) return routine.Apply(op, dst, first);
    routine.Apply(op, dst, first, tensorOf(src1));
}

void ComputeRoutine(const Site& site, Recipe recipe, uint32_t count, const Operand& dst, const Source& src0,
                    const Source& src1, const Scratch& scratch, float factor) {
    const uint64_t bytes = uint64_t{count} * dst.bytes;
    Routine routine(site, scratch, {{"dst", dst.place, bytes}}, SpansOf(src0, src1, bytes), InPlaceOf(recipe));
    routine.count = count;
    if (recipe == Recipe::kXor) return ExclusiveOr(routine, dst, dst.At(src0.place), dst.At(src1.place));
    const Operand a = AsFloats(routine, dst.At(src0.place));
    const Operand b = src1.kind == Source::kTensor ? AsFloats(routine, dst.At(src1.place)) : a;
    const bool isDirect = dst.type == Type::kFloat && dst.place.address != a.place.address;
    const Operand y = isDirect ? dst : routine.Floats(count);
    Follow(routine, recipe, y, a, b, factor);
    if (!isDirect) routine.Copy(dst, y);
}

void MultiplyAndAdd(const Site& site, uint32_t count, const Operand& dst, const Operand& src, float scalar,
                    const Scratch& scratch) {
    Routine routine(site, scratch, {{"dst", dst.place, uint64_t{count} * dst.bytes}},
                    {{"src", src.place, uint64_t{count} * src.bytes}});
    routine.count = count;
    const Operand sums = AsFloats(routine, dst);
    routine.Apply(Op::kAxpy, sums, AsFloats(routine, src), scalar);
    if (dst.type != Type::kFloat) routine.Copy(dst, sums);
}

// As in CANN, the scalar pipe writes the first block. Each later block, and then each repeat, is the one before plus a
// constant, so the last block is written whole and rounding errors add up.
void FillWithProgression(const Site& site, const Operand& dst, double first, double step, int32_t count) {
    RequireRange(site, "count", count, 0, INT32_MAX, "check how the count is computed");
    const uint64_t block = kBlockBytes / dst.bytes, repeat = kRepeatBytes / dst.bytes;
    for (uint64_t i = 0; i < std::min<uint64_t>(count, block); ++i) {
        const uint64_t bits = ScalarBits(dst.type, first + step * i);
        WriteScalar(site, dst[i].place, &bits, dst.bytes);
    }
    Core::Current().pipes.Order(PIPE_S, PIPE_V);
    const uint64_t total = DivideUp(count, block) * block;
    if (total <= block) return;
    Routine routine(site, {}, {{"dst", dst.place, total * dst.bytes}}, {});
    for (uint64_t done = block; done < total; done += routine.count) {
        const uint64_t distance = done < repeat ? block : repeat;
        routine.count = std::min(distance, total - done);
        routine.Apply(Op::kAdds, dst[done], dst[done - distance], step * distance);
    }
    Core::Current().pipes.Order(PIPE_V, PIPE_V);
}

}  // namespace ascendstep::aicore
