#include "pipes.h"

#include <algorithm>

#include "report.h"
#include "timing/recorder.h"

namespace ascendstep::aicore {

Pipes::Pipes(const char* ignored, timing::Recorder* recorder) : ignored_(ignored), recorder_(recorder) {
    epochs_.fill(1);
}

void Pipes::Set(const Site& site, HardEvent event, int32_t id) {
    if (event == HardEvent::V_V) return Barrier(site, PIPE_V);
    std::optional<Flag>& flag = FlagOf(site, event, id);
    if (flag) {
        Fail(rule::kDeadlock, site,
             {"sets flag ", id, " of ", NameOf(event), " a second time, which can hang the core"}, flag->setBy,
             {"set it, and nothing has waited for it"},
             {"wait for a flag before setting it again, or take a second id from AllocEventID"});
    }
    flag = Flag{site, IsIgnored(site) ? Clock{} : EndEpoch(SourceOf(event))};
    if (recorder_) recorder_->Set(event, id);
}

void Pipes::Wait(const Site& site, HardEvent event, int32_t id) {
    if (event == HardEvent::V_V) return;
    std::optional<Flag>& flag = FlagOf(site, event, id);
    if (!flag) {
        Fail(rule::kDeadlock, site, {"waits for flag ", id, " of ", NameOf(event), ", which is not set"},
             {"call SetFlag first, with the same event and id"});
    }
    if (!IsIgnored(site)) Learn(TargetOf(event), flag->clock);
    flag.reset();
    if (recorder_) recorder_->Wait(event, id);
}

void Pipes::Barrier(const Site& site, pipe_t pipe) {
    if (IsIgnored(site)) return;
    pipe == PIPE_ALL ? DrainAll() : Order(pipe, pipe);
}

void Pipes::Order(pipe_t earlier, pipe_t later) {
    Learn(later, EndEpoch(earlier));
    if (recorder_) recorder_->Order(earlier, later);
}

void Pipes::DrainAll() {
    for (int each = 0; each < kPipes; ++each) Order(static_cast<pipe_t>(each), PIPE_S);
}

void Pipes::RequireNoFlagSet() const {
    for (int event = 0; event < kEvents; ++event) {
        for (int id = 0; id < kEventIds; ++id) {
            if (!flags_[event][id]) continue;
            Report(Severity::kWrong, {rule::kLeftOver,
                                      flags_[event][id]->setBy,
                                      {"sets flag ", id, " of ", NameOf(kEventsBetween[event / kPipes][event % kPipes]),
                                       ", which leaks into the next kernel"},
                                      {"match every SetFlag with a WaitFlag, and every EnQue with a DeQue"}});
        }
    }
}

Pipes::Clock Pipes::EndEpoch(pipe_t pipe) {
    Clock complete = clocks_[pipe];
    complete[pipe] = epochs_[pipe]++;
    return complete;
}

void Pipes::Learn(pipe_t pipe, const Clock& clock) {
    for (int waiter = 0; waiter < kPipes; ++waiter) {
        // The scalar pipe issues every instruction, so what it waits for, all pipes wait for.
        if (waiter != pipe && pipe != PIPE_S) continue;
        for (int other = 0; other < kPipes; ++other) {
            clocks_[waiter][other] = std::max(clocks_[waiter][other], clock[other]);
        }
    }
}

std::optional<Pipes::Flag>& Pipes::FlagOf(const Site& site, HardEvent event, int32_t id) {
    RequireRange(site, "event id", id, 0, kEventIds - 1, "take ids from FetchEventID or AllocEventID");
    return flags_[IndexOf(event)][id];
}

bool Pipes::IsIgnored(const Site& site) {
    if (!ignored_) return false;
    const char* slash = std::strrchr(site.caller.file, '/');
    const std::string line = Join({slash ? slash + 1 : site.caller.file, ":", site.caller.line});
    if (line == ignored_) return true;
    return std::string_view(ignored_).rfind(line + ":", 0) == 0 && Join({line, ":", ++timesReached_}) == ignored_;
}

}  // namespace ascendstep::aicore
