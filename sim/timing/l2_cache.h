// Which lines of global memory are in L2. It starts empty, and drops the lines that were used longest ago.
#pragma once

#include <unordered_map>
#include <vector>

#include "range.h"
#include "timing/parameters.h"

namespace ascendstep::aicore::timing {

// Evenly spaced rows of global memory that one step reads or writes.
struct GlobalRows {
    uint64_t begin;
    uint64_t bytes;
    uint64_t pitch;
    uint32_t count;
    bool isWrite;
    bool bypassesL2;
};

class L2Cache {
public:
    explicit L2Cache(uint64_t bytes) : capacity_(bytes / kLineBytes) {}

    // Returns the bytes of the lines that a read must fetch from HBM, or that a write must in the end send there.
    uint64_t Use(const GlobalRows& rows) {
        const auto now = static_cast<uint32_t>(lastUsedBy_.size());
        lastUsedBy_.push_back(0);
        uint64_t lines = 0, next = 0;
        for (uint64_t row = 0; row < rows.count; ++row) {
            const uint64_t begin = rows.begin + row * rows.pitch;
            for (next = std::max(next, begin / kLineBytes); next * kLineBytes < begin + rows.bytes; ++next) {
                lines += rows.bypassesL2 || Keep(LineAt(next), rows.isWrite, now);
            }
        }
        while (held_ > capacity_) held_ -= lastUsedBy_[oldest_++];
        return lines * kLineBytes;
    }

    bool HasOverflowed() const { return oldest_ > 1; }

private:
    static constexpr uint64_t kLinesPerPage = 4096;

    struct Line {
        uint32_t lastUse : 31;
        uint32_t isDirty : 1;
    };

    Line& LineAt(uint64_t number) {
        if (!page_ || number / kLinesPerPage != pageNumber_) {
            pageNumber_ = number / kLinesPerPage;
            page_ = pages_.try_emplace(pageNumber_, kLinesPerPage).first->second.data();
        }
        return page_[number % kLinesPerPage];
    }

    // Returns whether this use of the line costs a trip to HBM.
    bool Keep(Line& line, bool isWrite, uint32_t now) {
        const bool isHeld = line.lastUse >= oldest_;
        const bool wasDirty = isHeld && line.isDirty;
        if (isHeld) {
            --lastUsedBy_[line.lastUse];
        } else {
            ++held_;
        }
        ++lastUsedBy_[now];
        line = {now, isWrite || wasDirty};
        return isWrite ? !wasDirty : !isHeld;
    }

    uint64_t capacity_;
    uint64_t held_ = 0;
    // Uses are numbered from 1. Each has a count of the lines that it was the last to touch.
    std::vector<uint32_t> lastUsedBy_{0};
    uint32_t oldest_ = 1;
    std::unordered_map<uint64_t, std::vector<Line>> pages_;
    uint64_t pageNumber_ = 0;
    Line* page_ = nullptr;
};

// A row pays for the line that it would not have touched, had it started on one.
inline uint64_t ChargedBytes(const Range& row) {
    const uint64_t touched = DivideUp(row.end, kLineBytes) - row.begin / kLineBytes;
    return row.Size() + (touched - DivideUp(row.Size(), kLineBytes)) * kLineBytes;
}

}  // namespace ascendstep::aicore::timing
