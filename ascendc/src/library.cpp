// Library routines that only move data. Each counts as one call on the pipe that does its work.
#include "ascendstep/ascendc/library.h"

#include "routine.h"

namespace ascendstep::aicore {

void BroadcastMatrix(const Site& site, const Operand& dst, const Local& src, Extent to, Extent from,
                     const Scratch& scratch) {
    if ((from.rows != to.rows && from.rows != 1) || (from.columns != to.columns && from.columns != 1)) {
        Fail(rule::kMisuse, site,
             {"cannot make ", to.rows, " x ", to.columns, " from ", from.rows, " x ", from.columns},
             {"broadcast only along an axis of length 1"});
    }
    Core& core = Core::Current();
    Instruction routine(core, site, PIPE_V);
    routine.RequireAligned("src", src.address);
    routine.RequireAligned("dst", dst.place.address);
    const uint64_t rowBytes = uint64_t{from.columns} * dst.bytes;
    if (from.rows != to.rows && from.columns > 1) routine.RequireAligned("the second row of dst", rowBytes);
    const Range source = routine.Touch(Mode::kRead, "src", src, 0, from.rows * rowBytes);
    const Range target = routine.Touch(Mode::kWrite, "dst", dst.place, 0, uint64_t{to.rows} * to.columns * dst.bytes);
    const Routine inScratch(site, scratch, {}, {{"src", src, source.Size()}, {"dst", dst.place, target.Size()}});
    routine.Issue();

    uint64_t at = target.begin;
    for (uint64_t row = 0; at < target.end; ++row) {
        const uint64_t begin = source.begin + row % from.rows * rowBytes;
        for (uint32_t column = 0; column < to.columns; column += from.columns, at += rowBytes) {
            if (at == begin) continue;  // The vendor's kernels repeat a row in place.
            if (source.Overlaps({at, at + rowBytes})) FailOverlap(site, "src");
            core.Move(at, {begin, begin + rowBytes});
        }
    }
}

void FillGlobal(const Site& site, const Global& dst, uint64_t count, uint32_t elementBytes, uint64_t value) {
    Core& core = Core::Current();
    core.pipes.Order(PIPE_V, PIPE_MTE3);
    Instruction fill(core, site, PIPE_MTE3);
    const Range bytes = fill.Touch(Mode::kWrite, "dst", dst, 0, count * elementBytes);
    fill.Issue();
    for (uint64_t at = bytes.begin; at < bytes.end; at += elementBytes)
        std::memcpy(HostPointer(at), &value, elementBytes);
}

}  // namespace ascendstep::aicore
