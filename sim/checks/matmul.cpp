// The messages that a vector core sends to its matrix core.
//
// The scalar pipe writes a message at the top of the Unified Buffer, and MTE3 copies it to the system workspace, behind
// a barrier. So a product comes after what MTE3 comes after, and after nothing else: it is checked as work of MTE3.
#include <utility>

#include "allocations.h"
#include "instruction.h"
#include "product.h"

namespace ascendstep::aicore {
namespace {

constexpr uint64_t kMessageBytes = 256;
constexpr int64_t kMaxPitch = 65535;

void RequireSystemWorkspace(const Site& site, const sim::Launch& launch, const void* workspace) {
    constexpr char kFix[] =
        "pass GetSysWorkSpacePtr(), and add GetLibApiWorkSpaceSize() to the tiling's workspace size";
    uint64_t bytes = workspace && workspace == launch.workspace ? launch.workspaceBytes : 0;
    if (launch.separateSystemWorkspace) {
        if (workspace == launch.separateSystemWorkspace) return;
        const auto address = reinterpret_cast<uintptr_t>(workspace);
        if (const std::optional<Range> allocation = FindAllocation(address)) bytes = allocation->end - address;
    }
    if (bytes >= kSystemWorkspaceBytes) return;
    Fail(rule::kOutOfBounds, site, {"has ", bytes, " bytes of system workspace, and needs ", kSystemWorkspaceBytes},
         {kFix});
}

void SendMessage(Core& core, const Site& site, const MatmulObject& object) {
    if (!object.isRegistered) {
        Fail(rule::kMisuse, site, {"is called on a Matmul object that no matrix core knows"},
             {"pass the object to REGIST_MATMUL_OBJ first"});
    }
    const int8_t flag = core.grid.matrixCores.FlagOf(site, core.index);
    if (core.buffers.CarvedBytes() > kUbBytes - kMessageBytes) {
        Fail(rule::kLimit, site,
             {"overwrites the last ", kMessageBytes, " bytes of the Unified Buffer, which are in use"},
             {"keep a kernel that uses Matmul within the size that GetCoreMemSize gives"});
    }
    if (core.atomic) {
        Fail(rule::kWrongOnChip, site, {"sends its request by a copy, which would be atomic and garble it"},
             core.atomic->setBy, {"is still in force"},
             {"call SetAtomicNone first; IterateAll's enAtomic makes the product atomic"});
    }
    core.pipes.Wait(site, HardEvent::MTE3_S, flag);
    core.pipes.Order(PIPE_S, PIPE_MTE3);
    core.pipes.Order(PIPE_MTE3, PIPE_MTE3);
    core.pipes.Set(site, HardEvent::MTE3_S, flag);
}

void RequireSettings(const Site& site, const MatmulObject& object) {
    if (!object.hasTiling) {
        Fail(rule::kMisuse, site, {"has no tiling"}, {"pass one to REGIST_MATMUL_OBJ, or to Init"});
    }
    if (object.lost) {
        const char* call = object.lost & kSetsA      ? "SetTensorA"
                           : object.lost & kSetsB    ? "SetTensorB"
                           : object.lost & kSetsBias ? "SetBias"
                                                     : "SetSingleShape";
        Fail(rule::kWrongOnChip, site, {"does not see the last ", call}, object.lostTo, {"came after it and wiped it"},
             {"call ", object.lostTo.call, " first"});
    }
    if (!(object.pending & (kSetsA | kSetsB)) || !object.a.place.address || !object.b.place.address) {
        Fail(rule::kMisuse, site, {"lacks an operand"}, {"call SetTensorA and SetTensorB before each product"});
    }
    for (const MatmulOperand* operand : {&object.a, &object.b}) {
        if (!operand->isTransposed || operand->mayTranspose) continue;
        Fail(rule::kWrongOnChip, site,
             {"transposes ", operand == &object.a ? "A" : "B", ", whose type does not allow it"},
             {"give its MatmulType and its tiling isTrans = true"});
    }
    if (object.pending & kSetsBias && !object.tiling.isBias) {
        Fail(rule::kWrongOnChip, site, {"ignores the bias, because the tiling has none"},
             {"call EnableBias(true) on the tiling"});
    }
}

void RequireShape(const Site& site, const MatmulObject& object, const Product& product) {
    constexpr char kSkip[] = "skip a product that is empty";
    RequireRange(site, "singleM", object.m, 1, INT32_MAX, kSkip);
    RequireRange(site, "singleN", object.n, 1, INT32_MAX, kSkip);
    RequireRange(site, "singleK", object.k, 1, INT32_MAX, kSkip);
    // L1's buffers were made for the tiling's K. If all of that fits, there is no queue for more.
    RequireRange(site, "singleK", object.k, 1, object.tiling.singleCoreK, "make the tiling for the largest K");

    constexpr char kPitches[] =
        "give SetOrgShape the lengths of the whole matrices' rows; those of A and B may pass 65535 only with "
        "GetNormalConfig(true) or GetMDLConfig(true)";
    const int64_t most = object.allowsLongRows ? INT32_MAX : kMaxPitch;
    RequireRange(site, object.a.isTransposed ? "orgM" : "orgKa", product.a.pitch, product.a.columns, most, kPitches);
    RequireRange(site, object.b.isTransposed ? "orgKb" : "orgN", product.b.pitch, product.b.columns, most, kPitches);
    RequireRange(site, "orgKc", product.c.pitch, product.c.columns, INT32_MAX, kPitches);
}

// Returns the matrix's bytes, in as few ranges as possible and in ascending order.
std::vector<Range> TouchMatrix(Instruction& instruction, Mode mode, const char* name, const Matrix& matrix) {
    instruction.RequireAligned(name, matrix.place.address, SizeOf(matrix.type));
    const int64_t rowsAtOnce = matrix.pitch == matrix.columns ? matrix.rows : 1;
    std::vector<Range> ranges;
    for (int64_t row = 0; row < matrix.rows; row += rowsAtOnce) {
        ranges.push_back(
            instruction.Touch(mode, name, matrix.place, matrix.OffsetOf(row), rowsAtOnce * matrix.RowBytes()));
    }
    return ranges;
}

bool Intersect(const std::vector<Range>& ones, const std::vector<Range>& others) {
    for (auto one = ones.begin(), other = others.begin(); one != ones.end() && other != others.end();) {
        if (one->Overlaps(*other)) return true;
        ++(one->end < other->end ? one : other);
    }
    return false;
}

void RequireWritten(const Core& core, const Site& site, const char* name, const std::vector<Range>& ranges) {
    for (const Range& range : ranges) {
        core.ForEachUnwritten(range, [&](const Range& part) {
            Report(Severity::kWrong,
                   {rule::kUninitialised,
                    site,
                    {"reads bytes ", part.begin - ranges[0].begin, " to ", part.end - ranges[0].begin, " of ", name,
                     ", in workspace that this launch has not written"},
                    {"write them first, padding too, with SyncAll in between if another core writes them"}});
        });
    }
}

}  // namespace

void ConnectToMatrixCore(const Site& site, const void* workspace) {
    Core& core = Core::Current();
    core.grid.RequireMatrixCores(site);
    RequireSystemWorkspace(site, core.grid.launch, workspace);
    if (core.buffers.CarvedBytes() > 0) {
        Fail(rule::kMisuse, site, {"comes after InitBuffer, which the matrix core would run too"},
             {"register the Matmul objects first"});
    }
    const int8_t flag = core.buffers.FindEventId(site, HardEvent::MTE3_S, true);
    core.grid.matrixCores.Connect(site, core.index, flag);
    core.pipes.Set(site, HardEvent::MTE3_S, flag);
}

void DisconnectFromMatrixCore(const Site& site) noexcept {
    if (std::uncaught_exceptions() > 0) return;
    Core& core = Core::Current();
    try {
        core.pipes.Wait(site, HardEvent::MTE3_S, core.grid.matrixCores.FlagOf(site, core.index));
        core.grid.matrixCores.Disconnect(core.index);
    } catch (const Violation& violation) {
        core.grid.reports.Add(core.index, Severity::kFatal, violation);
    }
}

void RequireMatrixCoreFree(const Site& site) {
    Core& core = Core::Current();
    core.grid.matrixCores.RequireNotServing(site, core.index);
}

void SendSettings(const Site& site, MatmulObject& object) {
    SendMessage(Core::Current(), site, object);
    if (!object.pending) return;
    object.lost |= std::exchange(object.pending, 0);
    object.lostTo = site;
}

void SendProduct(const Site& site, MatmulObject& object, uint8_t atomic) {
    Core& core = Core::Current();
    SendMessage(core, site, object);
    RequireSettings(site, object);
    RequireRange(site, "enAtomic", atomic, 0, 3, "use 0 to store, 1 to add, 2 for the maximum or 3 for the minimum");
    if (atomic && object.c.type == Type::kBfloat16) {
        Fail(rule::kMisuse, site, {"is atomic on bfloat16_t, which the simulator lacks"}, {"give C the type float"});
    }
    const Product product(object, atomic);
    RequireShape(site, object, product);

    Instruction instruction(core, site, PIPE_MTE3);
    std::vector<std::pair<const char*, std::vector<Range>>> inputs;
    const auto read = [&](const char* name, const Matrix& matrix) {
        inputs.emplace_back(name, TouchMatrix(instruction, Mode::kRead, name, matrix));
    };
    read("A", product.a);
    read("B", product.b);
    if (product.bias) read("the bias", *product.bias);
    const std::vector<Range> output = TouchMatrix(instruction, atomic ? Mode::kAtomic : Mode::kWrite, "C", product.c);
    instruction.Check();
    for (const auto& [name, ranges] : inputs) {
        RequireWritten(core, site, name, ranges);
        if (!Intersect(ranges, output)) continue;
        Fail(rule::kOverlap, site, {"writes C over a part of ", name, " that it may not have read yet"},
             {"write the product to other memory"});
    }
    if (atomic) RequireWritten(core, site, "C", output);
    if (core.recorder) core.recorder->ExpectProduct(product);
    instruction.Record();
    if (core.recorder && core.grid.recording->skipsProducts) {
        for (const Range& range : output) std::memset(HostPointer(range.begin), 0, range.Size());
    } else {
        product.Compute();
    }

    // The scalar pipe waits for the matrix core's signal.
    core.pipes.Order(PIPE_MTE3, PIPE_S);
    object.pending = 0;
}

}  // namespace ascendstep::aicore
