// Races between pipes, between cores, and through the scalar cache.
#include <future>

#include "bench.h"

TWINS(ComputeBeforeLoadEnds, "pipe-race", "HardEvent::MTE2_V") {
    DataCopy(k.a, k.x, kCount);
    if (!faulty) Sync<HardEvent::MTE2_V>();
    Abs(k.b, k.a, kCount);
}

TWINS(StoreBeforeComputeEnds, "pipe-race", "HardEvent::V_MTE3") {
    Duplicate(k.a, 1.0f, kCount);
    faulty ? Sync<HardEvent::MTE3_V>() : Sync<HardEvent::V_MTE3>();
    DataCopy(k.y, k.a, kCount);
}

TWINS(LoadOverWhatIsStillRead, "pipe-race", "HardEvent::V_MTE2") {
    k.Load();
    Abs(k.b, k.a, kCount);
    if (!faulty) Sync<HardEvent::V_MTE2>();
    DataCopy(k.a, k.x, kCount);
}

TWINS(ComputeOverWhatIsStillStored, "pipe-race", "HardEvent::MTE3_V") {
    k.Load();
    DataCopy(k.y, k.a, kCount);
    if (!faulty) Sync<HardEvent::MTE3_V>();
    Duplicate(k.a, 0.0f, kCount);
}

TWINS(DependentVectorCalls, "pipe-race", "PipeBarrier<PIPE_V>") {
    Duplicate(k.a, 1.0f, kCount);
    if (!faulty) PipeBarrier<PIPE_V>();
    Abs(k.b, k.a, kCount);
}

TWINS(FlagIsNoBarrierOnItsOwnPipe, "pipe-race", "PipeBarrier<PIPE_V>") {
    Duplicate(k.a, 1.0f, kCount);
    Sync<HardEvent::V_MTE3>();
    if (!faulty) Sync<HardEvent::MTE3_V>();
    Abs(k.b, k.a, kCount);
}

TWINS(FlagCoversOnlyEarlierWork, "pipe-race", "HardEvent::MTE2_V") {
    if (!faulty) DataCopy(k.a, k.x, kCount);
    SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
    if (faulty) DataCopy(k.a, k.x, kCount);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    Abs(k.b, k.a, kCount);
}

TWINS(OnlySharedBytesRace, "pipe-race", "bytes 0 to 4 of src") {
    k.Load();
    Duplicate(k.a, 1.0f, faulty ? 65 : 64);
    Abs(k.b, k.a[64], 64);
}

TWINS(StridedCallsThatInterleave, "pipe-race", "PipeBarrier<PIPE_V>") {
    Duplicate(k.a, 1.0f, 64, 2, 2, 16);
    Duplicate(k.a[faulty ? 16 : 8], 2.0f, 64, 1, 2, 16);
}

TWINS(TwoLoadsToOnePlace, "pipe-race", "PipeBarrier<PIPE_MTE2>") {
    DataCopy(k.a, k.x, kCount);
    if (!faulty) PipeBarrier<PIPE_MTE2>();
    DataCopy(k.a, k.y, 8);
}

TWINS(ReadingBackGlobalMemory, "pipe-race", "HardEvent::MTE3_MTE2") {
    k.Load();
    DataCopy(k.y, k.a, kCount);
    if (!faulty) Sync<HardEvent::MTE3_MTE2>();
    DataCopy(k.b, k.y, kCount);
}

TWINS(ScalarReadOfAVectorResult, "pipe-race", "HardEvent::V_S") {
    Duplicate(k.a, 1.0f, kCount);
    if (!faulty) Sync<HardEvent::V_S>();
    CHECK_EQ(static_cast<float>(k.a(3)), 1.0f);
}

TWINS(StoreOfAScalarWrite, "pipe-race", "HardEvent::S_MTE3") {
    k.a(0) = 1.0f;
    if (!faulty) Sync<HardEvent::S_MTE3>();
    DataCopyPad(k.y, k.a, DataCopyExtParams{1, 4, 0, 0, 0});
}

TWINS(IndicesStartOnTheScalarPipe, "pipe-race", "HardEvent::V_S") {
    Duplicate(k.a, 1.0f, kCount);
    faulty ? PipeBarrier<PIPE_V>() : Sync<HardEvent::V_S>();
    CreateVecIndex(k.a, 0.0f, kCount);
}

CLEAN(WhatTheScalarPipeAwaitsAllPipesAwait) {
    Duplicate(k.a, 1.0f, kCount);
    Sync<HardEvent::V_S>();
    DataCopy(k.y, k.a, kCount);
}

TWINS(InputQueueCopiedStraightOut, "pipe-race", "HardEvent::MTE2_MTE3") {
    const auto passThrough = [&](auto queue) {
        k.pipe.InitBuffer(queue, 2, 64 * sizeof(float));
        for (uint32_t at = 0; at < kCount; at += 64) {
            LocalTensor<float> tile = queue.template AllocTensor<float>();
            DataCopy(tile, k.x[at], 64);
            queue.EnQue(tile);
            tile = queue.template DeQue<float>();
            DataCopy(k.y[at], tile, 64);
            queue.FreeTensor(tile);
        }
    };
    faulty ? passThrough(TQue<TPosition::VECIN, 1>()) : passThrough(TQueBind<TPosition::VECIN, TPosition::VECOUT, 1>());
}

// Freeing a buffer of such a queue waits for MTE3 alone.
TWINS(BoundQueueFreedAfterCompute, "pipe-race", "HardEvent::V_MTE2") {
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    k.pipe.InitBuffer(queue, 1, 64 * sizeof(float));
    for (uint32_t at = 0; at < kCount; at += 64) {
        LocalTensor<float> tile = queue.AllocTensor<float>();
        DataCopy(tile, k.x[at], 64);
        queue.EnQue<TPosition::GM, TPosition::VECIN>(tile);
        tile = queue.DeQue<TPosition::GM, TPosition::VECIN, float>();
        Abs(k.a[at], tile, 64);
        if (!faulty) {
            queue.EnQue<TPosition::VECOUT, TPosition::GM>(tile);
            tile = queue.DeQue<TPosition::VECOUT, TPosition::GM, float>();
        }
        queue.FreeTensor(tile);
    }
}

TWINS_ON(4, CoresWriteTheSameBytes, "core-race", "writes them on core 0") {
    k.Load();
    DataCopyPad(k.y[k.core * 5], k.a, DataCopyExtParams{1, faulty ? 24u : 20u, 0, 0, 0});
}

TWINS_ON(4, CoreReadsWhatAnotherWrites, "core-race", "SyncAll") {
    k.Load();
    DataCopy(k.y[k.core * 8], k.a[k.core * 8 + 8], 8);
    if (!faulty) SyncAll();
    const uint32_t next = (k.core + 1) % 4;
    DataCopy(k.b, k.y[next * 8], 8);
    if (!faulty) CHECK_EQ(ValueAt(k.b, 0), next * 8 + 8.0f);
}

TWINS_ON(3, LastCoreOverwritesWhatAllRead, "core-race", "reads them on core 0") {
    k.Load();
    if (!faulty) SyncAll();
    if (k.core == 2) DataCopy(k.x, k.a, 8);
}

TWINS_ON(4, AtomicCopiesDoNotRace, "core-race", "writes them on core 0") {
    k.Load();
    if (!faulty) SetAtomicAdd<float>();
    DataCopy(k.y, k.a, 8);
    SetAtomicNone();
    SyncAll();
    CHECK_EQ(k.y.GetValue(3), 12.0f);
}

TWINS_ON(2, OutputIsClearedWhileOthersAddToIt, "core-race", "writes them on core 0") {
    k.Load();
    if (k.core == 0) DataCopy(k.y, k.a, 8);
    faulty ? PipeBarrier<PIPE_MTE3>() : SyncAll();
    SetAtomicAdd<float>();
    DataCopy(k.y, k.a, 8);
    SetAtomicNone();
}

TWINS_ON(2, OutputIsReadWhileOthersAddToIt, "core-race", "reads them on core 0") {
    k.Load();
    if (k.core == 0) DataCopy(k.b, k.y, 8);
    faulty ? PipeBarrier<PIPE_ALL>() : SyncAll();
    SetAtomicAdd<float>();
    DataCopy(k.y, k.a, 8);
    SetAtomicNone();
}

TWINS_ON(2, ScalarWritesShareALine, "core-race", "64-byte line") { k.y.SetValue(k.core * (faulty ? 15 : 16), 1.0f); }

TWINS_ON(2, ScalarWriteSharesALineWithACopy, "core-race", "64-byte line") {
    k.Load();
    k.core == 0 ? DataCopy(k.y, k.a, 8) : k.y.SetValue(faulty ? 8 : 16, 1.0f);
}

static void Flush(const GlobalTensor<float>& line) {
    DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(line);
}

TWINS_ON(2, ScalarWriteIsNotFlushed, "scalar-cache", "left that value in its scalar cache") {
    if (k.core == 0) k.y.SetValue(0, 7.0f);
    if (!faulty) Flush(k.y);
    SyncAll();
    CHECK_EQ(k.y.GetValue(0), 7.0f);
}

TWINS_ON(2, FlushedLineWasStillShared, "core-race", "64-byte line") {
    k.Load();
    if (k.core == 0) k.y.SetValue(0, 7.0f);
    DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(k.y);
    if (!faulty) SyncAll();
    if (k.core == 1) DataCopy(k.y[8], k.a, 8);
}

TWINS(ScalarReadOfAStaleLine, "scalar-cache", "old value") {
    k.y.GetValue(0);
    k.Load();
    DataCopy(k.y, k.a, 8);
    Sync<HardEvent::MTE3_S>();
    if (!faulty) Flush(k.y);
    CHECK_EQ(k.y.GetValue(1), 1.0f);
}

namespace {

constexpr int kFirstLine = __LINE__ + 2;
void RacesOnCoreTwo(Bench& k, bool faulty) {
    Duplicate(k.a, 1.0f, kCount);
    if (!faulty || k.core != 2) PipeBarrier<PIPE_V>();
    Abs(k.b, k.a, kCount);
}

std::string LineOfRace(int offset) { return std::string(__FILE__) + ":" + std::to_string(kFirstLine + offset); }

}  // namespace

TEST(ReportGivesRuleCoreBothLinesAndFix) {
    CHECK_EQ(ReportOf(RacesOnCoreTwo, true, 4),
             "pipe-race in kernel test, on core 2\n  " + LineOfRace(2) +
                 ": Abs reads bytes 0 to 1024 of src in UB, on pipe V\n  " + LineOfRace(0) +
                 ": Duplicate writes them on pipe V, and may not have finished\n"
                 "  fix: put PipeBarrier<PIPE_V>() between the two, since auto-sync is off");
}

TEST(AutoSyncOrdersVectorAndScalarButNotCopies) {
    const Variable autoSync("ASCENDSTEP_AUTO_SYNC", "1");
    CHECK_EQ(ReportOf(KernelDependentVectorCalls, true), "");
    CHECK_EQ(ReportOf(KernelScalarReadOfAVectorResult, true), "");
    CHECK_EQ(ReportOf(KernelStoreOfAScalarWrite, true), "");
    CHECK_CONTAINS(ReportOf(KernelComputeBeforeLoadEnds, true), "pipe-race");
    CHECK_CONTAINS(ReportOf(KernelTwoLoadsToOnePlace, true), "pipe-race");
}

TEST(IgnoredLineOrdersNothing) {
    for (const int offset : {1, 2}) {
        const Variable ignored("ASCENDSTEP_IGNORE_SYNC", "test_races.cpp:" + std::to_string(kFirstLine + offset));
        CHECK_EQ(ReportOf(RacesOnCoreTwo, false).empty(), offset != 1);
    }
}

TEST(AnIgnoredLineMayBeWrittenAsInAReport) {
    const Variable ignored("ASCENDSTEP_IGNORE_SYNC", __FILE__ ":" + std::to_string(kFirstLine + 1));
    CHECK_CONTAINS(ReportOf(RacesOnCoreTwo, false), "pipe-race");
}

TEST(AMisspeltSwitchIsRefused) {
    for (const char* name : {"ASCENDSTEP_IGNORE_SYNC", "ASCENDSTEP_AUTO_SYNC", "ASCENDSTEP_STRICT"}) {
        for (const char* value : {"true", "a.cpp:", "a.cpp:4:", "a.cpp:4,a.cpp:5", "a/"}) {
            const Variable misspelt(name, value);
            CHECK_CONTAINS(ReportOf(RacesOnCoreTwo, false), std::string(name) + " must be");
        }
    }
}

TEST(LaunchesOnSeveralThreadsDoNotMeet) {
    std::future<void> threads[4];
    for (auto& thread : threads) {
        thread = std::async(std::launch::async, [] {
            for (int i = 0; i < 10; ++i) CheckTwins(KernelCoreReadsWhatAnotherWrites, 4, "core-race", "SyncAll");
        });
    }
    for (auto& thread : threads) thread.get();
}
