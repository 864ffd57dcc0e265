#include "scalar_cache.h"

#include "report.h"

namespace ascendstep::aicore {
namespace {

constexpr char kFix[] =
    "move the data with DataCopyPad; or give each core whole 64-byte lines, and call DataCacheCleanAndInvalid after "
    "SetValue and before GetValue";

uint64_t BytesIn(uint64_t line, const Range& range) {
    const Range part = range.Within({line, line + kLineBytes});
    return ~uint64_t{0} >> (kLineBytes - part.Size()) << (part.begin - line);
}

void ReportSharedLine(const Access& access, const Access& other) {
    Report(Severity::kWrong,
           {access.core == other.core ? rule::kScalarCache : rule::kCoreRace,
            access.site,
            {"writes to a 64-byte line of global memory that a scalar cache will write back whole"},
            other.site,
            {"on core ", other.core, " writes to the same line, so one of the two writes can be lost"},
            {kFix}});
}

}  // namespace

void ScalarCaches::Check(const Range& range, const Access& access, const History& history, const Pipes& pipes,
                         bool isRepeat) {
    if (!isRepeat) CheckOtherCaches(range, access);
    if (!isRepeat && access.mode != Mode::kRead) {
        const auto end = writtenBack_.lower_bound(range.end);
        for (auto entry = writtenBack_.lower_bound(LineOf(range.begin)); entry != end; ++entry) {
            if (entry->second.IsRivalOf(access)) ReportSharedLine(access, entry->second);
        }
    }
    if (access.pipe == PIPE_S) UseOwnCache(range, access, history, pipes, isRepeat);
}

void ScalarCaches::CheckOtherCaches(const Range& range, const Access& access) {
    const auto end = lines_.lower_bound({range.end, 0});
    for (auto entry = lines_.lower_bound({LineOf(range.begin), 0}); entry != end; ++entry) {
        const auto [address, core] = entry->first;
        if (core == access.core && access.pipe == PIPE_S) continue;
        Line& line = entry->second;
        if (access.mode != Mode::kRead) {
            if (line.dirty) ReportSharedLine(access, line.dirtiedBy);
            line.stale |= BytesIn(address, range);
            line.outdatedBy = access;
        } else if (line.dirty & BytesIn(address, range)) {
            Report(Severity::kWrong, {rule::kScalarCache,
                                      access.site,
                                      {"reads global memory that may not hold its new value yet"},
                                      line.dirtiedBy.site,
                                      {"on core ", core, " left that value in its scalar cache"},
                                      {kFix}});
        }
    }
}

void ScalarCaches::UseOwnCache(const Range& range, const Access& access, const History& history, const Pipes& pipes,
                               bool isRepeat) {
    const uint64_t address = LineOf(range.begin);
    const auto [entry, isNew] = lines_.try_emplace({address, access.core});
    Line& line = entry->second;
    if (isNew) {
        // Loading the line reads all of it, perhaps before a write to its other bytes has landed.
        Access load = access;
        load.mode = Mode::kRead;
        history.ForEachRace({address, address + kLineBytes}, load, pipes, [&](const Range& part, const Access& write) {
            line.stale |= BytesIn(address, part);
            line.outdatedBy = write;
        });
    }
    if (access.mode != Mode::kRead) {
        if (isRepeat) {
            line.stale &= ~BytesIn(address, range);
            repeated_.insert(address);
        } else if (line.stale) {
            ReportSharedLine(access, line.outdatedBy);
        }
        line.dirty |= BytesIn(address, range);
        line.dirtiedBy = access;
    } else if (line.stale & BytesIn(address, range)) {
        Report(Severity::kWrong, {rule::kScalarCache,
                                  access.site,
                                  {"may read an old value from this core's scalar cache"},
                                  line.outdatedBy.site,
                                  {"on core ", line.outdatedBy.core, " wrote to the line after it was cached"},
                                  {kFix}});
    }
}

void ScalarCaches::CheckRepeats(Lines::iterator entry) {
    const Line& line = entry->second;
    if (repeated_.erase(entry->first.first) && line.stale) ReportSharedLine(line.dirtiedBy, line.outdatedBy);
}

void ScalarCaches::EndTurn(uint32_t core) {
    while (!repeated_.empty()) CheckRepeats(lines_.find({*repeated_.begin(), core}));
}

ScalarCaches::Lines::iterator ScalarCaches::Evict(Lines::iterator entry, uint32_t phase) {
    CheckRepeats(entry);
    if (entry->second.dirty) {
        Access& write = writtenBack_[entry->first.first] = entry->second.dirtiedBy;
        write.phase = phase;
    }
    return lines_.erase(entry);
}

void ScalarCaches::Flush(uint32_t core, uint32_t phase, uint64_t address) {
    const auto entry = lines_.find({LineOf(address), core});
    if (entry != lines_.end()) Evict(entry, phase);
}

void ScalarCaches::FlushAll(uint32_t core, uint32_t phase) {
    for (auto entry = lines_.begin(); entry != lines_.end();) {
        entry = entry->first.second == core ? Evict(entry, phase) : std::next(entry);
    }
}

}  // namespace ascendstep::aicore
