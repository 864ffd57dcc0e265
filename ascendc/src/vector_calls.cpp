// The lanewise calls, and the arguments for which the chip would silently do something else.
#include "kernel_operator.h"
#include "lanewise.h"

namespace ascendstep::aicore {
namespace {

using AscendC::CMPMODE;
using AscendC::RoundMode;
using AscendC::SELMODE;

void ComputeFormula(const Site& site, Op op, const Lanes& lanes, const Operand& dst, Type source,
                    const OperandLayouts& layouts, uint64_t scalar) {
    const Formula formula = FindFormula(op, dst.type, source);
    if (!formula.loop && dst.bytes != sizeof(int32_t)) RefuseTypes(site, "int16_t, uint16_t");
    if (!formula.loop) {
        Fail(rule::kWrongOnChip, site, {"on 32-bit integers covers only half of the elements"},
             {"use ReinterpretCast<uint16_t>() and double the count"});
    }
    Core& core = Core::Current();
    Lanewise call{formula.loop, layouts, scalar, 0, formula.readsDst};
    if (op == Op::kAnd || op == Op::kOr || op == Op::kNot) call.bitwise = op;
    Execute(core, site, {core, site, lanes, dst.bytes}, call);
}

std::string NameOfModes(uint8_t modes) {
    static constexpr const char* kNames[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"};
    std::string names;
    for (size_t mode = 0; mode < std::size(kNames); ++mode) {
        if (modes >> mode & 1) names += Join({names.empty() ? "" : ", ", "CAST_", kNames[mode]});
    }
    return names;
}

void RequireCast(const Site& site, RoundMode mode, Type from, Type to) {
    const uint8_t modes = CastModes(from, to);
    if (modes == 0) {
        Fail(rule::kWrongOnChip, site, {"does not exist between these types on Atlas A2, and writes nothing"},
             {"go through float or half, and use signed integers"});
    }
    if (const uint8_t asked = 1 << static_cast<int>(mode); !(modes & asked)) {
        Fail(rule::kWrongOnChip, site, {"with ", NameOfModes(asked), " writes nothing for these types"},
             {"use ", NameOfModes(modes)});
    }
}

}  // namespace

void RefuseTypes(const Site& site, const char* supported) {
    Fail(rule::kWrongOnChip, site, {"works on Atlas A2 only for ", supported}, {"Cast or ReinterpretCast the tensors"});
}

void Refuse4Bits(const Site& site) {
    Fail(rule::kMisuse, site, {"to or from int4b_t is not simulated"}, {"test the kernel with int8_t"});
}

void RefuseBfloat16Cast() {
    if (!Core::IsRunning()) return;
    Fail(rule::kWrongOnChip, Core::Current().lastScalar,
         {"is followed by a scalar cast of bfloat16_t, which CANN's compiler refuses"},
         {"use AscendC::ToFloat or AscendC::ToBfloat16"});
}

void ConvertScalar(const Site& site, RoundMode mode, Type to, void* result, Type from, const void* value) {
    RequireCast(site, mode, from, to);
    FindCast(from, to)({static_cast<uint8_t*>(result),
                        {static_cast<const uint8_t*>(value)},
                        BitsOf(half(1)),
                        1,
                        static_cast<uint8_t>(mode)});
}

void Compute(const Site& site, Op op, const Lanes& lanes, const Operand& dst, const Operand& src, uint64_t scalar) {
    if (op == Op::kShiftLeft || op == Op::kShiftRight) {
        RequireRange(site, "shift", scalar, 0, src.bytes * kByteBits, "shift by no more than the type's width");
    }
    ComputeFormula(site, op, lanes, dst, src.type, {OperandLayout::Of("dst", dst), OperandLayout::Of("src", src)},
                   scalar);
}

void Compute(const Site& site, Op op, const Lanes& lanes, const Operand& dst, const Operand& src0,
             const Operand& src1) {
    ComputeFormula(site, op, lanes, dst, src0.type,
                   {OperandLayout::Of("dst", dst), OperandLayout::Of("src0", src0), OperandLayout::Of("src1", src1)},
                   0);
}

void Convert(const Site& site, RoundMode mode, const Lanes& lanes, const Operand& dst, const Operand& src) {
    const auto option = static_cast<uint8_t>(mode);
    RequireCast(site, mode, src.type, dst.type);
    Core& core = Core::Current();
    if (src.type == Type::kInt32 && dst.type == Type::kHalf && !core.deqScale) {
        Fail(rule::kWrongOnChip, site, {"from int32_t to half multiplies by a scale that this kernel has not set"},
             {"call SetDeqScale(half(1)) first"});
    }
    Execute(core, site, {core, site, lanes, std::max(dst.bytes, src.bytes)},
            {FindCast(src.type, dst.type),
             {OperandLayout::Of("dst", dst), OperandLayout::Of("src", src)},
             BitsOf(core.deqScale.value_or(1)),
             option});
}

void Fill(const Site& site, const Lanes& lanes, const Operand& dst, uint64_t scalar) {
    Core& core = Core::Current();
    Execute(core, site, {core, site, lanes, dst.bytes}, {FindFill(dst.bytes), {OperandLayout::Of("dst", dst)}, scalar});
}

void CopyLanes(const Site& site, const Lanes& lanes, const Operand& dst, const Operand& src) {
    Core& core = Core::Current();
    Repeats repeats(core, site, lanes, dst.bytes);
    OperandLayout to = OperandLayout::Of("dst", dst), from = OperandLayout::Of("src", src);
    // Other calls take a counter as their whole length. Copy takes it as the length of each repeat.
    if (core.mask.isCounter) {
        RequireRange(site, "repeat count", lanes.number, 0, kMaxRepeats, "split the call");
        repeats.rows = lanes.number;
        core.NoteRepeats(repeats.rows * repeats.count, repeats.lanes);
        for (OperandLayout* layout : {&to, &from}) {
            layout->rowStride = layout->repeatStride;
            layout->repeatStride = layout->blockStride * AscendC::DEFAULT_BLK_NUM;
        }
    }
    Execute(core, site, repeats, {FindCopy(dst.bytes), {to, from}});
}

void CompareLanes(const Site& site, CMPMODE mode, const Lanes& lanes, const Local& dst, const Operand& src0,
                  const Second& src1) {
    if (src0.type == Type::kInt32 && mode != CMPMODE::EQ) {
        Fail(rule::kWrongOnChip, site, {"on int32_t tests for equality, whatever its mode"},
             {"Cast to float first, which is exact up to 2^24"});
    }
    Core& core = Core::Current();
    Repeats repeats(core, site, lanes, src0.bytes);
    if (repeats.elements % repeats.lanes != 0) {
        Fail(rule::kWrongOnChip, site, {"drops the last ", repeats.elements % repeats.lanes, " of its elements"},
             {"round the count up to a multiple of ", repeats.lanes});
    }
    repeats.IgnoreMask();  // On this chip a comparison ignores the mask.
    OperandLayouts layouts{OperandLayout::Packed("dst", dst, 1, repeats.lanes), OperandLayout::Of("src0", src0)};
    if (src1.tensor) layouts.push_back(OperandLayout::Of("src1", *src1.tensor));
    Execute(core, site, repeats, {FindCompare(mode, src0.type), layouts, src1.scalar});
}

void SelectLanes(const Site& site, SELMODE mode, const Lanes& lanes, const Operand& dst, const Local& bits,
                 const Operand& src0, const Second& src1) {
    if ((mode == SELMODE::VSEL_TENSOR_SCALAR_MODE) == (src1.tensor != nullptr)) {
        Fail(rule::kWrongOnChip, site, {"has a mode that does not fit its second source"},
             {"use ", src1.tensor ? "VSEL_TENSOR_TENSOR_MODE" : "VSEL_TENSOR_SCALAR_MODE"});
    }
    Core& core = Core::Current();
    const Repeats repeats(core, site, lanes, dst.bytes);
    const bool reusesBits = mode == SELMODE::VSEL_CMPMASK_SPR;
    if (reusesBits && repeats.isDense && repeats.count > 1) {
        Fail(rule::kWrongOnChip, site, {"with VSEL_CMPMASK_SPR uses its first ", repeats.lanes, " bits over and over"},
             {"use VSEL_TENSOR_TENSOR_MODE"});
    }
    // CANN 8.1's routine also has a barrier inside. Nothing promises that, so it does not count here.
    if (!reusesBits) core.NoteSelect(site);
    OperandLayouts layouts{OperandLayout::Of("dst", dst), OperandLayout::Of("src0", src0)};
    if (src1.tensor) layouts.push_back(OperandLayout::Of("src1", *src1.tensor));
    layouts.push_back(OperandLayout::Packed("selMask", bits, 1, reusesBits ? 0 : repeats.lanes));
    Execute(core, site, repeats, {FindSelect(dst.bytes), layouts, src1.scalar});
}

}  // namespace ascendstep::aicore
