// Turns what one core does into the steps of a Recording. A core has one only while it is being profiled.
#pragma once

#include <set>

#include "grid.h"
#include "pipes.h"
#include "timing/recording.h"
#include "touched.h"

namespace ascendstep::aicore::timing {

class Recorder {
public:
    Recorder(Recording& recording, const Grid& grid);

    // Of the vector instruction that is about to be issued. Without it, the repeats follow from the bytes touched.
    void ExpectRepeats(uint64_t count, uint32_t lanes);
    // The instruction that is about to be issued is a Matmul.
    void ExpectProduct(const Product& product);
    void Issue(const Site& site, pipe_t pipe, const std::vector<Touched>& touched);
    void ReadTiling(const Site& site, uint64_t bytes);

    void Set(HardEvent event, int32_t id);
    void Wait(HardEvent event, int32_t id);
    void Order(pipe_t earlier, pipe_t later);
    void SyncAll(const Site& site);

private:
    void IssueScalar(const Site& site, const std::vector<Touched>& touched);
    void IssueVector(const Site& site, const std::vector<Touched>& touched);
    void IssueProduct(const Site& site, const std::vector<Touched>& touched);
    void IssueCopy(const Site& site, pipe_t pipe, const std::vector<Touched>& touched);

    Line& AddWork(const Site& site, pipe_t pipe, Step::Kind kind, double amount);
    void NoteGlobalRows(Step& step, const std::vector<Touched>& touched);
    Signal AddSet(pipe_t pipe);
    void AddWait(pipe_t pipe, Signal signal);
    Step& Add(pipe_t pipe, Step::Kind kind);
    void HoldScalarPipe();

    Recording& recording_;
    CoreSteps& steps_;
    const Grid& grid_;
    const uint32_t index_;

    Signal issuedAfter_ = 0;
    uint32_t callsSince_ = 0;
    Signal flags_[kEvents][kEventIds] = {};
    uint64_t repeats_ = 0;
    uint32_t lanes_ = 0;
    bool expectsProduct_ = false;
    std::set<uint64_t> cachedLines_;
};

}  // namespace ascendstep::aicore::timing
