#include "timing/schedule.h"

#include "timing/transfers.h"

namespace ascendstep::aicore::timing {
namespace {

struct PipeState {
    size_t next = 0;
    // A pipe takes up its next step at `front`, while the earlier ones last until `done`. So one copy's latency passes
    // during the copy before.
    double front = 0;
    double done = 0;
    bool isParked = false;  // In a copy, a product or a SyncAll, whose end depends on other cores.
    // A copy or a product ends when its own time is up and HBM has moved its bytes.
    int awaited = 0;
};

struct CoreState {
    std::array<PipeState, kPipes> pipes;
    std::vector<double> signals;
    size_t nextProduct = 0;
};

// It serves its block's vector cores in the order in which they ask.
struct MatrixCoreState {
    std::deque<uint32_t> clients;
};

L2Cache EmptyL2(const Soc& soc) { return L2Cache(uint64_t{soc.l2Mebibytes} << 20); }

bool OverflowsL2(const Recording& recording) {
    L2Cache l2 = EmptyL2(recording.soc);
    for (const CoreSteps& core : recording.cores) {
        for (const GlobalRows& rows : core.rows) {
            l2.Use(rows);
            if (l2.HasOverflowed()) return true;
        }
    }
    return false;
}

class Scheduler {
public:
    Scheduler(const Recording& recording, const Fitted& fitted, uint32_t tracedCores)
        : recording_(recording),
          fitted_(fitted),
          tracedCores_(tracedCores),
          hbmRate_(fitted.hbmBytesPerCycle * recording.soc.vectorCores),
          overflowsL2_(OverflowsL2(recording)),
          l2_(EmptyL2(recording.soc)),
          transfers_(hbmRate_, kReadBytesPerCycle, fitted.writeBytesPerCycle),
          cores_(recording.cores.size()),
          matrixCores_(cores_.size()) {}

    Timeline Run() {
        const size_t atOnce = std::min<size_t>(cores_.size(), recording_.soc.vectorCores);
        timeline_.lineBusy.resize(recording_.lines.size());
        timeline_.launch = kLaunchCycles + kLaunchCyclesPerCore * atOnce;
        for (size_t core = 0; core < atOnce; ++core) events_.emplace(timeline_.launch, kFreeCore);
        while (!events_.empty() || transfers_.NextEnd() != kNever) {
            const double end = transfers_.NextEnd();
            if (events_.empty() || end < events_.top().first) {
                EndPart(transfers_.EndNext(), end);
                continue;
            }
            const auto [time, owner] = events_.top();
            events_.pop();
            transfers_.AdvanceTo(time);
            if (owner == kFreeCore) {
                StartNextCore(time);
            } else if (cores_[owner / kPipes].pipes[owner % kPipes].awaited > 0) {
                EndPart(owner, time);
            } else if (owner % kPipes == PIPE_S) {
                RequestProduct(owner / kPipes, time);
            } else {
                BeginCopy(owner, time);
            }
        }
        for (const double time : finished_) timeline_.idle += timeline_.end - time;
        timeline_.total = std::max(timeline_.end, timeline_.launch + timeline_.hbmBytes / hbmRate_);
        return std::move(timeline_);
    }

private:
    using Kind = Step::Kind;

    // An event is a copy or a product that begins or whose time is up, or a core that is free for another block.
    // The owner of the first two is core * kPipes + pipe.
    static constexpr uint32_t kFreeCore = UINT32_MAX;

    const Step& NextStep(uint32_t core, int pipe) const {
        return recording_.cores[core].pipes[pipe][cores_[core].pipes[pipe].next];
    }

    void StartNextCore(double time) {
        timeline_.end = std::max(timeline_.end, time);
        if (started_ == cores_.size()) return finished_.push_back(time);
        const uint32_t core = started_++;
        cores_[core].signals.assign(recording_.cores[core].signals, kNever);
        cores_[core].signals[0] = time;
        for (PipeState& pipe : cores_[core].pipes) pipe.front = pipe.done = time;
        timeline_.pipeBusy[PIPE_S] += recording_.cores[core].calls * fitted_.issueCycles;
        Advance(core);
    }

    void BeginCopy(uint32_t owner, double time) {
        const Step& step = NextStep(owner / kPipes, owner % kPipes);
        Begin(owner, time + step.amount / (step.kind == Kind::kRead ? kReadBytesPerCycle : fitted_.writeBytesPerCycle));
    }

    std::deque<uint32_t>& ClientsOf(uint32_t core) { return matrixCores_[recording_.cores[core].matrixCore].clients; }

    void RequestProduct(uint32_t core, double time) {
        ClientsOf(core).push_back(core);
        if (ClientsOf(core).size() == 1) BeginProduct(core, time);
    }

    void BeginProduct(uint32_t core, double time) {
        const ProductWork& work = recording_.cores[core].products[cores_[core].nextProduct++];
        Begin(core * kPipes + PIPE_S, time + kProductLatencies * fitted_.readLatency + work.Cycles(fitted_));
    }

    // The step ends at `earliest`, unless it has to wait for HBM.
    void Begin(uint32_t owner, double earliest) {
        const uint32_t core = owner / kPipes;
        const Step& step = NextStep(core, owner % kPipes);
        double awaitedBytes = 0;
        for (uint32_t i = step.firstRows; i < step.endRows; ++i) {
            const GlobalRows& rows = recording_.cores[core].rows[i];
            const double bytes = l2_.Use(rows);
            timeline_.hbmBytes += bytes;
            // Nothing waits for a result that L2 has room to keep.
            if (!rows.isWrite || rows.bypassesL2 || overflowsL2_) awaitedBytes += bytes;
        }
        cores_[core].pipes[owner % kPipes].awaited = awaitedBytes > 0 ? 2 : 1;
        events_.emplace(earliest, owner);
        if (awaitedBytes == 0) return;
        transfers_.Begin(step.kind == Kind::kWrite ? Transfers::kWrite : Transfers::kRead, awaitedBytes, owner);
    }

    void EndPart(uint32_t owner, double time) {
        const uint32_t core = owner / kPipes;
        if (--cores_[core].pipes[owner % kPipes].awaited > 0) return;
        if (owner % kPipes == PIPE_S) {
            std::deque<uint32_t>& clients = ClientsOf(core);
            clients.pop_front();
            if (!clients.empty()) BeginProduct(clients.front(), time);
        }
        Unpark(core, owner % kPipes, time);
    }

    void Unpark(uint32_t core, int pipe, double time) {
        PipeState& state = cores_[core].pipes[pipe];
        Complete(core, pipe, time);
        state.isParked = false;
        if (pipe != PIPE_S) state.front += kCopyIssueCycles;
        Advance(core);
    }

    // Takes every step of the core that does not depend on another core.
    void Advance(uint32_t core) {
        for (bool moved = true; moved;) {
            moved = false;
            for (int pipe = 0; pipe < kPipes; ++pipe) {
                while (TakeStep(core, pipe)) moved = true;
            }
        }
        double end = 0;
        for (int pipe = 0; pipe < kPipes; ++pipe) {
            if (cores_[core].pipes[pipe].next < recording_.cores[core].pipes[pipe].size()) return ReleaseSyncAll();
            end = std::max({end, cores_[core].pipes[pipe].front, cores_[core].pipes[pipe].done});
        }
        events_.emplace(end, kFreeCore);
    }

    bool TakeStep(uint32_t core, int pipe) {
        std::vector<double>& signals = cores_[core].signals;
        PipeState& state = cores_[core].pipes[pipe];
        if (state.isParked || state.next == recording_.cores[core].pipes[pipe].size()) return false;
        const Step& step = NextStep(core, pipe);
        const double issued = signals[step.issuedAfter] + step.callsSince * fitted_.issueCycles;
        const double ready = std::max(issued, step.kind == Kind::kWait ? signals[step.signal] : 0);
        if (ready == kNever) return false;
        state.front = std::max(state.front, ready);
        const double start = std::max(state.front, state.done);
        switch (step.kind) {
            case Kind::kSet:
                signals[step.signal] = start;
                [[fallthrough]];
            case Kind::kWait:
                ++state.next;
                return true;
            case Kind::kScalar:
            case Kind::kFetch:
            case Kind::kVector:
                Complete(core, pipe, start + LeadIn(step.kind) + step.amount);
                return true;
            case Kind::kRead:
            case Kind::kWrite:
            case Kind::kProduct:
                events_.emplace(std::max(state.front + LeadIn(step.kind), state.done), core * kPipes + pipe);
                break;
            case Kind::kSyncAll:
                ++inSyncAll_;
                lastArrival_ = std::max(lastArrival_, start);
                break;
        }
        state.isParked = true;
        return false;
    }

    double LeadIn(Kind kind) const {
        if (kind == Kind::kVector) return fitted_.vectorStartCycles;
        return kind == Kind::kRead || kind == Kind::kFetch ? fitted_.readLatency : 0;
    }

    void Complete(uint32_t core, int pipe, double end) {
        PipeState& state = cores_[core].pipes[pipe];
        const Step& step = NextStep(core, pipe);
        const double begin = std::max(state.front, state.done);
        (step.kind == Kind::kSyncAll ? timeline_.idle : timeline_.pipeBusy[recording_.lines[step.line].pipe]) +=
            end - begin;
        timeline_.lineBusy[step.line] += end - begin;
        if (core < tracedCores_) timeline_.spans.push_back({core, step.line, begin, end});
        state.done = end;
        ++state.next;
    }

    void ReleaseSyncAll() {
        if (inSyncAll_ < cores_.size()) return;
        inSyncAll_ = 0;
        const double time = lastArrival_ + kSyncAllLatencies * fitted_.readLatency;
        for (uint32_t core = 0; core < cores_.size(); ++core) Unpark(core, PIPE_S, time);
    }

    const Recording& recording_;
    const Fitted& fitted_;
    const uint32_t tracedCores_;
    const double hbmRate_;
    const bool overflowsL2_;
    L2Cache l2_;
    Transfers transfers_;
    std::vector<CoreState> cores_;
    std::vector<MatrixCoreState> matrixCores_;
    std::vector<double> finished_;
    DueQueue events_;
    Timeline timeline_;
    uint32_t started_ = 0;
    uint32_t inSyncAll_ = 0;
    double lastArrival_ = 0;
};

}  // namespace

Timeline Schedule(const Recording& recording, const Fitted& fitted, uint32_t tracedCores) {
    return Scheduler(recording, fitted, tracedCores).Run();
}

}  // namespace ascendstep::aicore::timing
