// The last write to each byte of a memory, and the reads and atomic copies since. A new access must be ordered after
// those it conflicts with. This holds or fails whatever the timing, so no race needs luck to be found.
#pragma once

#include "pipes.h"
#include "range_map.h"
#include "report.h"

namespace ascendstep::aicore {

struct Access {
    Site site{};
    uint32_t phase = 0;  // How many SyncAll came before.
    uint32_t epoch = 0;  // Zero if there was no such access.
    uint32_t core = 0;
    pipe_t pipe = PIPE_S;
    Mode mode = Mode::kRead;

    bool operator==(const Access& other) const {
        return epoch == other.epoch && phase == other.phase && core == other.core && pipe == other.pipe &&
               mode == other.mode && site.caller.line == other.site.caller.line &&
               site.caller.file == other.site.caller.file;
    }

    bool IsRivalOf(const Access& later) const { return epoch != 0 && phase == later.phase && core != later.core; }

    void ForgetUnlessRivalOf(const Access& later) {
        if (!IsRivalOf(later)) *this = {};
    }

    // `pipes` are those of the later access's core.
    bool Precedes(const Access& later, const Pipes& pipes) const {
        if (epoch == 0 || phase < later.phase) return true;
        return core == later.core && pipes.IsOrdered(pipe, epoch, later.pipe);
    }
};

inline const char* Verb(Mode mode) { return mode == Mode::kRead ? "reads" : "writes"; }

inline void ReportCoreRace(const Site& site, const std::string& what, const Access& earlier, bool isRepeat = false) {
    Report(isRepeat ? Severity::kTolerated : Severity::kWrong,
           {rule::kCoreRace,
            site,
            {what},
            earlier.site,
            {Verb(earlier.mode), " them on core ", earlier.core, isRepeat ? ", with the same values in this run" : ""},
            {"give each core its own bytes, or put SyncAll between the two"}});
}

class History {
public:
    // Calls visit(part, earlier) for each access that conflicts with `access` and is not ordered before it.
    template <typename Visit>
    void ForEachRace(const Range& range, const Access& access, const Pipes& pipes, Visit visit) const {
        cells_.ForEach(range, [&](const Range& part, const Cell& cell) {
            // The reads are the more recent, so a race with one of them is nearer the cause.
            for (const Access& read : cell.reads) {
                if (access.mode != Mode::kRead && !read.Precedes(access, pipes)) visit(part, read);
            }
            if (access.mode != Mode::kAtomic && !cell.atomic.Precedes(access, pipes)) visit(part, cell.atomic);
            if (!cell.write.Precedes(access, pipes)) visit(part, cell.write);
        });
    }

    template <typename Visit>
    void ForEachUnwritten(const Range& range, Visit visit) const {
        cells_.ForEach(range, [&](const Range& part, const Cell& cell) {
            if (cell.write.epoch == 0 && cell.atomic.epoch == 0) visit(part);
        });
    }

    void Record(const Range& range, const Access& access) {
        cells_.Update(range, [&](Cell& cell) {
            // An atomic copy forgets nothing: another core's does not race with it, but does with what came before.
            // A write forgets all but other cores' accesses, since a kernel may go on after a race with those.
            if (access.mode == Mode::kWrite) {
                for (Access* earlier : {&cell.write, &cell.atomic}) earlier->ForgetUnlessRivalOf(access);
                for (Access& read : cell.reads) read.ForgetUnlessRivalOf(access);
            }
            Access& last = cell.Last(access.mode, access.pipe);
            // Cores take turns, each for a whole phase. So another core's access stands in for ours: whatever
            // conflicts with ours in this phase conflicts with that one too.
            if (!last.IsRivalOf(access)) last = access;
        });
    }

private:
    struct Cell {
        Access write;
        Access atomic;
        std::array<Access, kPipes> reads;

        Access& Last(Mode mode, pipe_t pipe) {
            if (mode == Mode::kRead) return reads[pipe];
            return mode == Mode::kWrite ? write : atomic;
        }

        bool operator==(const Cell& other) const {
            return write == other.write && atomic == other.atomic && reads == other.reads;
        }
    };

    RangeMap<Cell> cells_;
};

}  // namespace ascendstep::aicore
