// The library routines on rows and columns. Each takes one row at a time.
#include "ascendstep/ascendc/row_routines.h"

#include "ascendstep/ascendc/rearrange.h"
#include "routine.h"
#include "runs.h"

namespace ascendstep::aicore {
namespace {

// The bytes of a whole matrix.
uint64_t CheckedBytes(const Site& site, const RowLayout& layout, uint32_t elementBytes) {
    RequireRange(site, "a row length of", layout.columns, 1, layout.pitch, "give the padded length and the true one");
    if (layout.rows > 1 && uint64_t{layout.pitch} * elementBytes % kBlockBytes != 0) {
        Fail(rule::kMisaligned, site, {"has rows of ", uint64_t{layout.pitch} * elementBytes, " bytes"},
             {"pad each row to a multiple of 32 bytes"});
    }
    return uint64_t{layout.rows} * layout.pitch * elementBytes;
}

// Copies equal floats to row `row` of `dst`, which has one block in each row.
void StoreBlock(Routine& routine, const Operand& dst, uint64_t row, const Operand& spread) {
    const uint64_t length = std::exchange(routine.count, kBlockBytes / dst.bytes);
    routine.Copy(dst[row * routine.count], spread);
    routine.count = length;
}

}  // namespace

void ReduceRows(const Site& site, Op op, const Operand& dst, const Local& src, const RowLayout& layout,
                const Scratch& scratch) {
    Routine routine(site, scratch, {{"dst", dst.place, uint64_t{layout.rows} * dst.bytes}},
                    {{"src", src, CheckedBytes(site, layout, dst.bytes)}});
    routine.count = layout.columns;
    for (uint64_t row = 0; row < layout.rows; ++row) routine.Reduce(op, dst[row], dst.At(src)[row * layout.pitch]);
}

void AverageRows(const Site& site, const Operand& dst, const Local& src, const RowLayout& layout, bool inFloat,
                 const Scratch& scratch) {
    Routine routine(site, scratch, {{"dst", dst.place, uint64_t{layout.rows} * dst.bytes}},
                    {{"src", src, CheckedBytes(site, layout, dst.bytes)}});
    const Operand values = inFloat ? routine.Floats(layout.columns) : routine.Take(dst, layout.columns);
    const Operand sums = routine.Take(values, layout.rows);
    routine.count = layout.columns;
    for (uint64_t row = 0; row < layout.rows; ++row) {
        routine.Copy(values, dst.At(src)[row * layout.pitch]);
        routine.Reduce(Op::kAdd, sums[row], values);
    }
    routine.count = layout.rows;
    routine.Apply(Op::kMuls, sums, sums, 1.0 / layout.columns);
    routine.Copy(dst, sums);
}

void ReduceAxis(const Site& site, Op op, bool isLastAxis, const Operand& dst, const Local& src, const uint32_t* shape,
                bool isPadded, const Scratch& scratch) {
    const uint32_t padded = WholeBlocks(uint64_t{shape[1]} * dst.bytes) / dst.bytes;
    const RowLayout layout{shape[0], isPadded ? padded : shape[1], shape[1]};
    if (isLastAxis) return ReduceRows(site, op, dst, src, layout, scratch);
    RequireRange(site, "a row count of", layout.rows, 1, INT32_MAX, "skip the call when there is nothing to reduce");
    Routine routine(site, scratch, {{"dst", dst.place, uint64_t{layout.columns} * dst.bytes}},
                    {{"src", src, CheckedBytes(site, layout, dst.bytes)}});
    routine.count = layout.columns;
    routine.Copy(dst, dst.At(src));
    for (uint64_t row = 1; row < layout.rows; ++row) routine.Apply(op, dst, dst, dst.At(src)[row * layout.pitch]);
}

void AccumulateAxis(const Site& site, bool isLastAxis, const Operand& dst, const Source& lastRow, const Local& src,
                    const RowLayout& layout, const Scratch& scratch) {
    const uint64_t bytes = CheckedBytes(site, layout, dst.bytes);
    std::vector<Routine::Span> results{{"dst", dst.place, bytes}};
    if (lastRow.kind == Source::kTensor)
        results.push_back({"lastRow", lastRow.place, uint64_t{layout.pitch} * dst.bytes});
    Routine routine(site, scratch, results, {{"src", src, bytes}}, InPlace::kAllowed);
    const Operand sums = routine.Floats(layout.columns), values = routine.Floats(layout.columns);
    routine.count = layout.columns;
    routine.Fill(sums, 0);
    for (uint64_t row = 0; row < layout.rows; ++row) {
        routine.Copy(values, dst.At(src)[row * layout.pitch]);
        if (isLastAxis) {
            routine.RunningSum(sums, values);
        } else {
            routine.Apply(Op::kAdd, sums, sums, values);
        }
        routine.Copy(dst[row * layout.pitch], sums);
    }
    if (lastRow.kind == Source::kTensor) routine.Copy(dst.At(lastRow.place), sums);
}

// The padding of each row is computed too, from whatever it holds.
void NormaliseRows(const Site& site, bool takesLog, const Operand& dst, const Operand* sums, const Operand* maxima,
                   const Local& src, const RowLayout& layout, const Scratch& scratch) {
    const uint64_t bytes = CheckedBytes(site, layout, dst.bytes);
    std::vector<Routine::Span> results{{"dst", dst.place, bytes}};
    if (sums) results.push_back({"sumTensor", sums->place, layout.rows * kBlockBytes});
    if (maxima) results.push_back({"maxTensor", maxima->place, layout.rows * kBlockBytes});
    Routine routine(site, scratch, results, {{"src", src, bytes}}, takesLog ? InPlace::kWrong : InPlace::kAllowed);
    const Operand values = routine.Floats(layout.pitch), block = routine.Floats(Routine::kSpreadFloats);
    for (uint64_t row = 0; row < layout.rows; ++row) {
        const auto reduce = [&](Op op, const Operand* kept) {
            routine.count = layout.columns;
            routine.ReduceAndSpread(op, block, values);
            if (kept) StoreBlock(routine, *kept, row, block);
            routine.count = layout.pitch;
        };
        routine.count = layout.pitch;
        routine.Copy(values, dst.At(src)[row * layout.pitch]);
        reduce(Op::kMax, maxima);
        routine.ApplyBlock(Op::kSub, values, values, block);
        routine.Apply(Op::kExp, values, values);
        reduce(Op::kAdd, sums);
        routine.ApplyBlock(Op::kDiv, values, values, block);
        if (takesLog) {
            routine.Apply(Op::kLn, values, values);
            routine.Apply(Op::kMuls, values, values, M_LOG10E);
        }
        routine.Copy(dst[row * layout.pitch], values);
    }
}

void DifferentiateSoftMax(const Site& site, bool isFront, const Operand& dst, const Local& grad, const Local& src,
                          const RowLayout& layout, const Scratch& scratch) {
    const uint64_t bytes = CheckedBytes(site, layout, dst.bytes);
    Routine routine(site, scratch, {{"dst", dst.place, isFront ? layout.rows * kBlockBytes : bytes}},
                    {{"grad", grad, bytes}, {"src", src, bytes}}, InPlace::kAllowed);
    const Operand grads = routine.Floats(layout.pitch), values = routine.Floats(layout.pitch),
                  products = routine.Floats(layout.pitch);
    const Operand block = routine.Floats(Routine::kSpreadFloats);
    for (uint64_t row = 0; row < layout.rows; ++row) {
        routine.count = layout.pitch;
        routine.Copy(grads, dst.At(grad)[row * layout.pitch]);
        routine.Copy(values, dst.At(src)[row * layout.pitch]);
        routine.count = layout.columns;
        routine.Apply(Op::kMul, products, grads, values);
        routine.ReduceAndSpread(Op::kAdd, block, products);
        if (isFront) {
            StoreBlock(routine, dst, row, block);
            continue;
        }
        routine.count = layout.pitch;
        routine.ApplyBlock(Op::kSub, grads, grads, block);
        routine.Apply(Op::kMul, grads, grads, values);
        routine.Copy(dst[row * layout.pitch], grads);
    }
}

}  // namespace ascendstep::aicore
