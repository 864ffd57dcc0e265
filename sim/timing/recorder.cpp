#include "timing/recorder.h"

#include <utility>

#include "buffers.h"
#include "timing/parameters.h"
#include "timing/vector_cost.h"

namespace ascendstep::aicore::timing {
namespace {

using Kind = Step::Kind;

constexpr uint64_t kScalarLineBytes = 64;

// Returns whether the row follows the others at their pitch, and so has joined them.
bool Extend(GlobalRows& rows, const GlobalRows& row) {
    const bool isAlike = row.bytes == rows.bytes && row.isWrite == rows.isWrite && row.bypassesL2 == rows.bypassesL2;
    if (!isAlike || row.begin <= rows.begin) return false;
    if (rows.count == 1) rows.pitch = row.begin - rows.begin;
    if (row.begin != rows.begin + rows.count * rows.pitch) return false;
    ++rows.count;
    return true;
}

}  // namespace

Recorder::Recorder(Recording& recording, const Grid& grid)
    : recording_(recording), steps_(recording.cores.emplace_back()), grid_(grid), index_(recording.cores.size() - 1) {}

void Recorder::ExpectRepeats(uint64_t count, uint32_t lanes) {
    repeats_ = count;
    lanes_ = lanes;
}

void Recorder::ExpectProduct(const Product& product) {
    steps_.products.emplace_back(product);
    expectsProduct_ = true;
}

void Recorder::Issue(const Site& site, pipe_t pipe, const std::vector<Touched>& touched) {
    if (std::exchange(expectsProduct_, false)) return IssueProduct(site, touched);
    if (pipe == PIPE_S) return IssueScalar(site, touched);
    pipe == PIPE_V ? IssueVector(site, touched) : IssueCopy(site, pipe, touched);
}

void Recorder::ReadTiling(const Site& site, uint64_t bytes) {
    AddWork(site, PIPE_S, Kind::kFetch, bytes / kTilingBytesPerCycle);
}

void Recorder::IssueScalar(const Site& site, const std::vector<Touched>& touched) {
    const Touched& element = touched.front();
    const bool misses = element.isGlobal && cachedLines_.insert(element.range.begin / kScalarLineBytes).second;
    AddWork(site, PIPE_S, misses ? Kind::kFetch : Kind::kScalar, kScalarAccessCycles);
}

void Recorder::IssueVector(const Site& site, const std::vector<Touched>& touched) {
    uint64_t bytesWritten = 0;
    std::vector<Range> sources, results;
    for (const Touched& operand : touched) {
        (operand.mode == Mode::kRead ? sources : results).push_back(operand.range);
        if (operand.mode != Mode::kRead) bytesWritten += operand.range.Size();
    }
    const uint64_t repeats = lanes_ ? repeats_ : DivideUp(bytesWritten, AscendC::ONE_REPEAT_BYTE_SIZE);
    const double cycles = repeats * CyclesPerRepeat(site.call, lanes_);
    lanes_ = 0;

    // Operands of other widths, such as Select's bits, drift past each other's banks.
    const auto isOtherWidth = [&](const Range& source) { return source.Size() != bytesWritten; };
    sources.erase(std::remove_if(sources.begin(), sources.end(), isOtherWidth), sources.end());
    const bool conflicts = cycles == repeats && results.size() == 1 && HasBankConflict(results[0], sources);

    Line& line = AddWork(site, PIPE_V, Kind::kVector, conflicts ? 2 * cycles : cycles);
    line.repeats += repeats;
    line.arithmeticCycles += cycles;
    line.conflictCycles += conflicts ? repeats : 0;
}

void Recorder::IssueProduct(const Site& site, const std::vector<Touched>& touched) {
    const ProductWork& work = steps_.products.back();
    steps_.matrixCore = index_ / grid_.CoresPerBlock();
    Order(PIPE_MTE3, PIPE_S);
    const size_t step = steps_.pipes[PIPE_S].size();
    Line& line = AddWork(site, PIPE_S, Kind::kProduct, 0);
    // The roofline shares arithmetic among the vector cores, of which there are twice as many.
    line.arithmeticCycles += 2 * work.arithmetic;
    line.bytes += static_cast<uint64_t>(work.loads.bytes);
    NoteGlobalRows(steps_.pipes[PIPE_S][step], touched);
}

void Recorder::IssueCopy(const Site& site, pipe_t pipe, const std::vector<Touched>& touched) {
    uint64_t bytes = 0, charged = 0;
    for (const Touched& row : touched) {
        if (!row.isGlobal) continue;
        bytes += row.range.Size();
        charged += ChargedBytes(row.range);
    }
    AddWork(site, pipe, pipe == PIPE_MTE2 ? Kind::kRead : Kind::kWrite, charged).bytes += bytes;
    NoteGlobalRows(steps_.pipes[pipe].back(), touched);
}

void Recorder::NoteGlobalRows(Step& step, const std::vector<Touched>& touched) {
    std::vector<GlobalRows>& all = steps_.rows;
    step.firstRows = all.size();
    for (const Touched& each : touched) {
        if (!each.isGlobal) continue;
        const GlobalRows row{each.range.begin, each.range.Size(), 0, 1, each.mode != Mode::kRead, each.bypassesL2};
        if (all.size() == step.firstRows || !Extend(all.back(), row)) all.push_back(row);
        if (!row.isWrite) {
            const auto noteInput = [&](const Range& part) { recording_.inputs.Assign(part, true); };
            recording_.written.ForEach(each.range, noteInput, false);
        }
        (row.isWrite ? recording_.written : recording_.read).Assign(each.range, true);
    }
    step.endRows = all.size();
}

void Recorder::Set(HardEvent event, int32_t id) { flags_[IndexOf(event)][id] = AddSet(SourceOf(event)); }
void Recorder::Wait(HardEvent event, int32_t id) { AddWait(TargetOf(event), flags_[IndexOf(event)][id]); }

void Recorder::Order(pipe_t earlier, pipe_t later) {
    if (earlier != later || (earlier != PIPE_V && earlier != PIPE_S)) return AddWait(later, AddSet(earlier));
    // These two pipes do one thing at a time anyway, so a barrier costs only its issue.
    ++callsSince_;
    ++steps_.calls;
}

void Recorder::SyncAll(const Site& site) { AddWork(site, PIPE_S, Kind::kSyncAll, 0); }

Line& Recorder::AddWork(const Site& site, pipe_t pipe, Kind kind, double amount) {
    Step& step = Add(pipe, kind);
    step.line = recording_.LineOf(site, kind == Kind::kProduct ? kMatrixPipe : pipe);
    step.amount = static_cast<float>(amount);
    Line& line = recording_.lines[step.line];
    ++line.count;
    if (pipe == PIPE_S) HoldScalarPipe();
    return line;
}

Signal Recorder::AddSet(pipe_t pipe) { return Add(pipe, Kind::kSet).signal = steps_.signals++; }

void Recorder::AddWait(pipe_t pipe, Signal signal) {
    Add(pipe, Kind::kWait).signal = signal;
    if (pipe == PIPE_S) HoldScalarPipe();
}

Step& Recorder::Add(pipe_t pipe, Kind kind) {
    // A scalar access is its own issue.
    const uint32_t calls = kind == Kind::kScalar || kind == Kind::kFetch ? 0 : 1;
    steps_.calls += calls;
    callsSince_ += calls;
    return steps_.pipes[pipe].emplace_back(Step{kind, 0, 0, 0, issuedAfter_, callsSince_});
}

// Nothing more is issued until the scalar pipe's last step has ended.
void Recorder::HoldScalarPipe() {
    const Signal ended = steps_.signals++;
    steps_.pipes[PIPE_S].push_back({Kind::kSet, 0, 0, ended, issuedAfter_, callsSince_});
    issuedAfter_ = ended;
    callsSince_ = 0;
}

}  // namespace ascendstep::aicore::timing
