// Going on after a report, what the chip tolerates, waivers, and stores through raw pointers.
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "bench.h"

namespace {

struct TemporaryFile {
    explicit TemporaryFile(const std::string& text = "") {
        close(mkstemp(path));
        std::ofstream(path) << text;
    }
    ~TemporaryFile() { unlink(path); }
    std::string Text() const { return (std::stringstream() << std::ifstream(path).rdbuf()).str(); }
    char path[32] = "/tmp/ascendstep-XXXXXX";
};

constexpr uint32_t kShortCount = 61;

// The report of a user's kernel whose y has kShortCount elements. If it passes, "passed" and the launch's remarks.
std::string Verdict(BenchKernel kernel, bool faulty, uint32_t cores = 1, bool isView = false) {
    const TemporaryFile remarks;
    const Variable collect("ASCENDSTEP_REMARKS_FILE", remarks.path);
    Memory memory;
    ascendstep::sim::Launch launch = LaunchOf(kernel, faulty, cores, memory);
    launch.strict = false;
    launch.tensors = {{"x", reinterpret_cast<uint8_t*>(memory.x), sizeof(memory.x), true},
                      {"y", reinterpret_cast<uint8_t*>(memory.y), kShortCount * sizeof(float), !isView}};
    const auto report = ascendstep::sim::Run(launch);
    return report ? *report : "passed" + remarks.Text();
}

size_t Occurrences(const std::string& text, const std::string& part) {
    size_t count = 0;
    for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
    return count;
}

void CheckTolerated(const std::string& verdict, const char* words) {
    CHECK_EQ(verdict.substr(0, 6), "passed");
    CHECK_EQ(Occurrences(verdict, "tolerated: "), 1u);
    CHECK_CONTAINS(verdict, words);
}

void CheckWrong(const std::string& verdict, const std::string& rule, const char* words = "") {
    CHECK_EQ(verdict.substr(0, rule.size()), rule);
    CHECK_CONTAINS(verdict, words);
}

constexpr int kFaultsLine = __LINE__ + 4;
void ThreeFaults(Bench& k, bool hangs) {
    for (int tile = 0; tile < 3; ++tile) {
        PipeBarrier<PIPE_ALL>();
        DataCopy(k.a, k.x, kCount);
        Abs(k.b, k.a, 8);
        Abs(k.b[8], k.a[8], 8);
        Duplicate(k.b[kCount - 8], 0.0f, 16);
    }
    PipeBarrier<PIPE_ALL>();
    if (hangs) WaitFlag<HardEvent::V_S>(EVENT_ID0);
    k.y.SetValue(0, k.core);
}

std::string WaiverAt(int offset, const char* rest) {
    return "test_reports.cpp:" + std::to_string(kFaultsLine + offset) + ": " + rest + "\n";
}

void StoreWholeBlocks(Bench& k, bool farther) {
    DataCopyPad(k.a, k.x, DataCopyExtParams{1, kShortCount * 4, 0, 0, 0}, {});
    PipeBarrier<PIPE_ALL>();
    DataCopy(k.y, k.a, farther ? 80 : 72);
}

float* Raw(const GlobalTensor<float>& tensor) { return tensor.GetPhyAddr(0); }

}  // namespace

TEST(EachDistinctReportIsListedOnce) {
    const std::string report = ReportOf(ThreeFaults, false, 4);
    for (const char* rule : {"pipe-race in", "out-of-bounds in", "core-race in"})
        CHECK_EQ(Occurrences(report, rule), 1u);
    CHECK_EQ(report.substr(report.rfind('\n')), "\n3 errors");
    CHECK_CONTAINS(ReportOf(ThreeFaults, true, 4), "\n3 errors; the kernel could not run to its end");
}

TEST(WaiversAreCountedAndShowTheirReason) {
    const std::string bounds = WaiverAt(3, "out-of-bounds: c is free: really");
    const TemporaryFile all("\xEF\xBB\xBF# Why.\r\n\r\n" + WaiverAt(0, "pipe-race: it is quick\r") + bounds);
    const Variable waivers("ASCENDSTEP_WAIVERS", all.path);
    const std::string verdict = Verdict(ThreeFaults, false);
    CHECK_EQ(verdict.substr(0, 6), "passed");
    CHECK_CONTAINS(verdict, "\n  reason: c is free: really");
    CHECK_CONTAINS(Verdict(ThreeFaults, false, 2), "\n1 error, 3 waived");
}

TEST(AWaiverHoldsOnlyForItsRuleAndLineAndFile) {
    const TemporaryFile others(WaiverAt(3, "pipe-race: a") + WaiverAt(2, "out-of-bounds: b") +
                               WaiverAt(3, "out-of-bounds: c").substr(1) + WaiverAt(6, "deadlock: d"));
    const Variable waivers("ASCENDSTEP_WAIVERS", others.path);
    CHECK_CONTAINS(Verdict(ThreeFaults, true), "its waiver does not apply, since the kernel cannot go on\n3 errors;");
}

TEST(AWaiverThatIsNotUnderstoodIsRefused) {
    for (const char* line : {"a.cpp:3: core-race", "a.cpp:3: core-race: ", "a.cpp:3: race: why", "a.cpp: limit: why"}) {
        const TemporaryFile file(std::string("\n") + line);
        const Variable waivers("ASCENDSTEP_WAIVERS", file.path);
        CHECK_CONTAINS(Verdict(StoreWholeBlocks, false), ":2: a waiver must read");
    }
    for (const char* path : {"/tmp", "/absent/waivers"}) {
        const Variable waivers("ASCENDSTEP_WAIVERS", path);
        CHECK_CONTAINS(Verdict(StoreWholeBlocks, false), "cannot be read");
    }
}

TEST(GarbageStopsTheScalarUnitUnlessWaived) {
    const std::string line = std::to_string(__LINE__ + 2);
    const auto kernel = [](Bench& k, bool) {
        k.a.GetValue(0);
        Trap();
    };
    CHECK_EQ(Occurrences(Verdict(kernel, true), "Trap"), 0u);
    const TemporaryFile file("test_reports.cpp:" + line + ": uninitialised: it is not used");
    const Variable waivers("ASCENDSTEP_WAIVERS", file.path);
    CheckWrong(Verdict(kernel, true), "misuse", "1 error, 1 waived");
}

TEST(ATailIsToleratedOnlyInPadding) {
    CheckTolerated(Verdict(StoreWholeBlocks, false), "writes 44 bytes outside dst, in the padding");
    CheckWrong(Verdict(StoreWholeBlocks, true), "out-of-bounds", "writes 32 bytes outside dst, in memory that may be");
    CheckWrong(Verdict(StoreWholeBlocks, false, 1, true), "out-of-bounds", "writes 44 bytes");
    const Variable strict("ASCENDSTEP_STRICT", "1");
    CheckWrong(Verdict(StoreWholeBlocks, false), "out-of-bounds", "in the padding");
}

TEST(ALogarithmIsToleratedInPlace) {
    const auto natural = [](Bench& k, bool faulty) { Log(k.a, faulty ? k.a[8] : k.a, 16); };
    CheckTolerated(Verdict(natural, false), "Log works in place");
    CheckWrong(Verdict(natural, true), "overlap");
    const auto binary = [](Bench& k, bool) {
        const auto x = k.Holding<float>({8});
        Log2(x, x, 1);
        CHECK_EQ(std::round(ValueAt(x, 0) * 1000), 3000.0f);
    };
    CheckTolerated(Verdict(binary, false), "Log2 works in place");
}

TEST(ACopyGoesOnPastItsAllocationWithoutTouchingIt) {
    const auto kernel = [](Bench& k, bool) {
        DataCopy(k.a, k.x[kCount - 8], 16);
        PipeBarrier<PIPE_ALL>();
        DataCopy(k.x[kCount - 8], k.a, 16);
        CHECK_EQ(Raw(k.y)[0], 0.0f);
        CHECK_EQ(ValueAt(k.a, 7), kCount - 1.0f);
        k.a.GetValue(8);
    };
    const std::string verdict = Verdict(kernel, true);
    CHECK_EQ(Occurrences(verdict, "out-of-bounds in"), 2u);
    CHECK_CONTAINS(verdict, "GetValue uses bytes");
}

TEST(StoredGarbageCountsOnlyIfItStaysOrIsUsed) {
    const auto overwritten = [](Bench& k, bool faulty) {
        DataCopy(k.y, k.b, 16);
        k.Load();
        DataCopy(k.y, k.a, faulty ? 8 : 16);
    };
    CHECK_EQ(Verdict(overwritten, false), "passed");
    CheckWrong(Verdict(overwritten, true), "uninitialised");

    const auto throughWorkspace = [](Bench& k, bool faulty) {
        k.a.SetValue(0, 1.0f);
        PipeBarrier<PIPE_ALL>();
        DataCopy(k.workspace, k.a, 8);
        PipeBarrier<PIPE_ALL>();
        DataCopy(k.b, k.workspace, 8);
        ValueAt(k.b, faulty);
    };
    CHECK_EQ(Verdict(throughWorkspace, false), "passed");
    CheckWrong(Verdict(throughWorkspace, true), "uninitialised", "GetValue");
}

TEST(CoresMayCopyTheSameValues) {
    const auto kernel = [](Bench& k, bool faulty) {
        k.Load();
        DataCopy(k.y, k.a, 8);
        PipeBarrier<PIPE_ALL>();
        if (faulty && k.core == 1) DataCopy(k.y, k.a[8], 8);
    };
    CheckTolerated(Verdict(kernel, false, 4), "with the same values in this run");
    CheckWrong(Verdict(kernel, true, 2), "core-race", "1 error, 1 tolerated");
    CheckWrong(ReportOf(kernel, false, 2), "core-race");
}

TEST(CoresMaySetTheSameValuesIfTheyAgreeOnTheWholeLine) {
    const auto kernel = [](Bench& k, bool faulty) {
        for (int i = 0; i < (faulty && k.core == 1 ? 1 : 2); ++i) k.y.SetValue(i, 1.0f);
    };
    CheckTolerated(Verdict(kernel, false, 3), "with the same values");
    CheckWrong(Verdict(kernel, true, 2), "core-race", "64-byte line");
}

TEST(RawStoresOfTwoCoresMayNotShareALine) {
    const auto kernel = [](Bench& k, bool faulty) { Raw(k.y)[k.core * (faulty ? 15 : 16)] = 1.0f; };
    CHECK_EQ(Verdict(kernel, false, 2), "passed");
    CheckWrong(Verdict(kernel, true, 2), "core-race", "test: a raw pointer to y writes to a 64-byte line");
    const TemporaryFile file("test: core-race: it is a test");
    const Variable waivers("ASCENDSTEP_WAIVERS", file.path);
    CHECK_CONTAINS(Verdict(kernel, true, 2), "waived: core-race");
}

TEST(ARawStoreRacesWithAnotherCoresCopy) {
    const auto kernel = [](Bench& k, bool faulty) {
        if (k.core == 0) DataCopy(k.a, k.y, 8);
        if (!faulty) SyncAll();
        if (k.core == 1) Raw(k.y)[2] = 1.0f;
    };
    CHECK_EQ(Verdict(kernel, false, 2), "passed");
    CheckWrong(Verdict(kernel, true, 2), "core-race", "writes bytes 8 to 12");
}

TEST(ARawStoreMustBeFlushedBeforeOthersReadIt) {
    const auto kernel = [](Bench& k, bool faulty) {
        Raw(k.workspace)[k.core * 16] = 3.0f;
        if (!faulty && k.core == 0) DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(k.workspace);
        if (!faulty && k.core == 1) DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(k.workspace);
        SyncAll();
        CHECK_EQ(k.workspace.GetValue((1 - k.core) * 16), 3.0f);
    };
    CHECK_EQ(Verdict(kernel, false, 2), "passed");
    CheckWrong(Verdict(kernel, true, 2), "scalar-cache", "a raw pointer to the workspace on core 1 left that value");
}

TEST(ARawStoreMustStayInItsTensor) {
    const auto kernel = [](Bench& k, bool faulty) { Raw(k.y)[kShortCount - 1 + faulty] = 1.0f; };
    CHECK_EQ(Verdict(kernel, false, 1, true), "passed");
    CheckWrong(Verdict(kernel, true, 1, true), "out-of-bounds", "a raw pointer to y writes");
    CheckTolerated(Verdict(kernel, true), "in the padding");
}
