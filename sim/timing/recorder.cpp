#include "timing/recorder.h"

#include <utility>

#include "buffers.h"
#include "timing/parameters.h"
#include "timing/vector_cost.h"

namespace ascendstep::aicore::timing {
namespace {

using Kind = Step::Kind;

constexpr uint64_t kScalarLineBytes = 64;

// A row pays for the line that it would not have touched, had it started on one.
uint64_t ChargedBytes(const Range& row) {
    const uint64_t touched = DivideUp(row.end, kLineBytes) - row.begin / kLineBytes;
    return row.Size() + (touched - DivideUp(row.Size(), kLineBytes)) * kLineBytes;
}

}  // namespace

Recorder::Recorder(Recording& recording, const Grid& grid)
    : recording_(recording), steps_(recording.cores.emplace_back()), grid_(grid), index_(recording.cores.size() - 1) {}

void Recorder::ExpectRepeats(uint64_t count, uint32_t lanes) {
    repeats_ = count;
    lanes_ = lanes;
}

// A cycle multiplies 16 x 16 x 16 in 16 bits, and a quarter of that in float.
void Recorder::ExpectProduct(const MatmulObject& object) {
    const uint64_t depth = object.a.type != Type::kFloat ? 16 : object.usesHf32 ? 8 : 4;
    productCycles_ = DivideUp(object.m, 16) * DivideUp(object.n, 16) * DivideUp(object.k, depth);
}

void Recorder::Issue(const Site& site, pipe_t pipe, const std::vector<Touched>& touched) {
    if (productCycles_) return IssueProduct(site, touched);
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

// The matrix core's own pipes overlap, so the slowest sets the time. The operands are taken to be in L2.
void Recorder::IssueProduct(const Site& site, const std::vector<Touched>& touched) {
    double read = 0, written = 0;
    for (const Touched& rows : touched) (rows.mode == Mode::kRead ? read : written) += rows.range.Size();
    const double arithmetic = std::exchange(productCycles_, 0);
    const double cycles = std::max({arithmetic, read / kMatrixReadBytesPerCycle, written / kMatrixWriteBytesPerCycle});
    steps_.matrixCore = index_ / grid_.CoresPerBlock();
    Order(PIPE_MTE3, PIPE_S);
    // The roofline shares arithmetic among the vector cores, of which there are twice as many.
    AddWork(site, PIPE_S, Kind::kProduct, cycles).arithmeticCycles += 2 * arithmetic;
}

void Recorder::IssueCopy(const Site& site, pipe_t pipe, const std::vector<Touched>& touched) {
    const bool isRead = pipe == PIPE_MTE2;
    const uint64_t cores = std::min(grid_.launch.blockDim * grid_.CoresPerBlock(), recording_.soc.vectorCores);
    uint64_t bytes = 0, charged = 0;
    L2Use use = L2Use::kHit;
    for (const Touched& row : touched) {
        if (!row.isGlobal) continue;
        bytes += row.range.Size();
        charged += ChargedBytes(row.range);
        (isRead ? recording_.read : recording_.written).Assign(row.range, true);
        if (row.bypassesL2) {
            use = L2Use::kMiss;
            continue;
        }
        bytesThroughL2_ += row.range.Size();
        const uint64_t moment = bytesThroughL2_ * cores;
        use = std::min(use, isRead ? recording_.l2.Read(row.range, moment) : recording_.l2.Write(row.range, moment));
    }
    AddWork(site, pipe, isRead ? Kind::kRead : Kind::kWrite, charged, use).bytes += bytes;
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

Line& Recorder::AddWork(const Site& site, pipe_t pipe, Kind kind, double amount, L2Use l2) {
    Step& step = Add(pipe, kind);
    step.l2 = l2;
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
    return steps_.pipes[pipe].emplace_back(Step{kind, L2Use::kHit, 0, 0, 0, issuedAfter_, callsSince_});
}

// Nothing more is issued until the scalar pipe's last step has ended.
void Recorder::HoldScalarPipe() {
    const Signal ended = steps_.signals++;
    steps_.pipes[PIPE_S].push_back({Kind::kSet, L2Use::kHit, 0, 0, ended, issuedAfter_, callsSince_});
    issuedAfter_ = ended;
    callsSince_ = 0;
}

}  // namespace ascendstep::aicore::timing
