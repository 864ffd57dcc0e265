// Waits that never end, state that is left over, and misused queues.
#include "bench.h"

using InputQueue = TQue<TPosition::VECIN, 1>;

template <typename Queue = InputQueue>
static Queue QueueOf(Bench& k, uint8_t buffers) {
    Queue queue;
    k.pipe.InitBuffer(queue, buffers, 64 * sizeof(float));
    return queue;
}

TWINS(FlagNeverSet, "deadlock", "flag 1 of MTE2_V, which is not set") {
    SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
    WaitFlag<HardEvent::MTE2_V>(faulty ? EVENT_ID1 : EVENT_ID0);
}

TWINS(FetchedIdsAreTheSame, "deadlock", "a second time") {
    constexpr HardEvent event = HardEvent::V_MTE3;
    const TEventID first = faulty ? k.pipe.FetchEventID(event) : k.pipe.AllocEventID<event>();
    const TEventID second = k.pipe.FetchEventID(event);
    for (const TEventID id : {first, second}) SetFlag<event>(id);
    for (const TEventID id : {first, second}) WaitFlag<event>(id);
}

TWINS(FixedIdClashesWithAQueue, "deadlock", "FreeTensor set it") {
    InputQueue queue = QueueOf(k, 1);
    LocalTensor<float> tile = queue.AllocTensor<float>();
    queue.FreeTensor(tile);
    const TEventID id = faulty ? 0 : k.pipe.FetchEventID<HardEvent::V_MTE2>();
    SetFlag<HardEvent::V_MTE2>(id);
    WaitFlag<HardEvent::V_MTE2>(id);
}

TWINS(FlagNeverConsumed, "left-over", "leaks into the next kernel") {
    SetFlag<HardEvent::MTE3_MTE2>(EVENT_ID0);
    if (!faulty) WaitFlag<HardEvent::MTE3_MTE2>(EVENT_ID0);
}

TWINS(TensorLeftInAQueue, "left-over", "EnQue sets flag") {
    InputQueue queue = QueueOf(k, 1);
    queue.EnQue(queue.AllocTensor<float>());
    if (!faulty) queue.DeQue<float>();
}

TWINS(AtomicModeLeftOn, "left-over", "SetAtomicNone") {
    SetAtomicAdd<float>();
    if (!faulty) SetAtomicNone();
}

TWINS(QueueOutOfBuffers, "deadlock", "all 2 of the queue's are in use") {
    InputQueue queue = QueueOf(k, 2);
    for (int i = 0; i < 3; ++i) {
        LocalTensor<float> tile = queue.AllocTensor<float>();
        if (!faulty) queue.FreeTensor(tile);
    }
}

TWINS(EmptyQueue, "deadlock", "empty queue") {
    InputQueue queue = QueueOf(k, 1);
    if (!faulty) queue.EnQue(queue.AllocTensor<float>());
    CHECK_EQ(queue.HasTensorInQue(), !faulty);
    queue.DeQue<float>();
}

TWINS(QueueDeeperThanItsDepth, "limit", "full queue of depth 1") {
    const auto twoAtOnce = [](auto queue) {
        for (int i = 0; i < 2; ++i) queue.EnQue(queue.template AllocTensor<float>());
        CHECK(!queue.VacantInQue() && !queue.HasIdleBuffer());
        for (int i = 0; i < 2; ++i) queue.template DeQue<float>();
    };
    faulty ? twoAtOnce(QueueOf(k, 2)) : twoAtOnce(QueueOf<TQue<TPosition::VECIN, 2>>(k, 2));
}

TWINS(DequeuedWithOtherPositions, "deadlock", "but EnQue set MTE2_V") {
    auto queue = QueueOf<TQueBind<TPosition::VECIN, TPosition::VECOUT, 1>>(k, 1);
    queue.EnQue<TPosition::GM, TPosition::VECIN>(queue.AllocTensor<float>());
    faulty ? queue.DeQue<float>() : queue.DeQue<TPosition::GM, TPosition::VECIN, float>();
}

TWINS(FreedToAnotherQueue, "misuse", "not from this queue") {
    InputQueue queues[] = {QueueOf(k, 1), QueueOf(k, 1)};
    LocalTensor<float> tile = queues[0].AllocTensor<float>();
    queues[faulty].FreeTensor(tile);
}

TWINS(FreedWhileQueued, "misuse", "still in the queue") {
    InputQueue queue = QueueOf(k, 1);
    LocalTensor<float> tile = queue.AllocTensor<float>();
    queue.EnQue(tile);
    if (!faulty) queue.DeQue<float>();
    queue.FreeTensor(tile);
}

TWINS(QueueWithNoBuffers, "misuse", "InitBuffer") { (faulty ? InputQueue() : QueueOf(k, 1)).AllocTensor<float>(); }

TWINS(TwoPipesAlive, "misuse", "another is alive") {
    if (!faulty) k.pipe.Destroy();
    TPipe second;
}

TWINS(NineQueueBuffersInOnePosition, "limit", "8 buffers for each position") {
    for (int i = 0; i < (faulty ? 9 : 8); ++i) {
        InputQueue queue = QueueOf(k, 1);
        LocalTensor<float> tile = queue.AllocTensor<float>();
        queue.FreeTensor(tile);
    }
}

TWINS(EventIdOutOfRange, "limit", "event id 8") {
    SetFlag<HardEvent::V_S>(faulty ? 8 : 5);
    WaitFlag<HardEvent::V_S>(5);
}

TWINS_ON(4, FirstCoreMissesSyncAll, "deadlock", "waits for core 0, which has ended") {
    if (!faulty || k.core != 0) SyncAll();
}

TWINS_ON(4, LaterCoreMissesSyncAll, "deadlock", "on core 2") {
    SyncAll();
    if (!faulty || k.core != 2) SyncAll();
}

TWINS_ON(4, FaultWhileOthersWait, "out-of-bounds", "on core 3") {
    SyncAll();
    k.x.GetValue(faulty && k.core == 3 ? kCount : 0);
    SyncAll();
}

TWINS_ON(49, SyncAllWithMoreBlocksThanCores, "deadlock", "runs 48 at a time") {
    if (faulty) SyncAll();
}

TWINS_ON(2, SyncAllInAVectorOnlyKernel, "deadlock", "KERNEL_TYPE_MIX_AIV_1_0") {
    KERNEL_TASK_TYPE_DEFAULT(faulty ? KERNEL_TYPE_AIV_ONLY : KERNEL_TYPE_MIX_AIV_1_0);
    SyncAll();
}

TWINS_ON(4, SoftwareSyncAllNeedsZeros, "deadlock", "did not start as zeros") {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    const auto counters = GlobalAt<int32_t>((faulty ? k.x : k.y).GetPhyAddr(64));
    Duplicate(k.a, 3.0f, 8);
    Sync<HardEvent::V_MTE3>();
    DataCopy(k.y[k.core * 8], k.a, 8);
    for (int round = 0; round < 2; ++round) SyncAll(counters, k.b.ReinterpretCast<int32_t>());
    CHECK_EQ(k.y.GetValue(27), 3.0f);
}

TWINS(PollingForAWriteThatNeverComes, "deadlock", "in a row") {
    while (k.y.GetValue(0) + k.x.GetValue(faulty ? 0 : 1) == 0) {
    }
}

TWINS(PollingWhileRewritingItsOwnFlag, "deadlock", "in a row") {
    while (k.y.GetValue(0) + k.x.GetValue(faulty ? 0 : 1) == 0) k.y.SetValue(16, 1.0f);
}

CLEAN_ON(24, MixedKernelHasTwoVectorCoresInEachBlock) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    k.Load();
    DataCopyPad(k.y[k.core], k.a[8], DataCopyExtParams{1, 4, 0, 0, 0});
    SyncAll();
    CHECK_EQ(GetBlockNum(), 24);
    CHECK_EQ(GetSubBlockIdx(), k.core % 2);
    CHECK_EQ(k.y.GetValue(47), 8.0f);
}

TEST(NoBlocks) { CHECK_CONTAINS(ReportOf(KernelFlagNeverSet, false, 0), "the block count is 0"); }

TWINS(FlagWithinOnePipe, "misuse", "two different pipes") {
    Duplicate(k.a, 1.0f, kCount);
    pipe_barrier(PIPE_V);
    Abs(k.a, k.a, kCount);
    set_flag(PIPE_V, faulty ? PIPE_V : PIPE_S, EVENT_ID0);
    wait_flag(PIPE_V, PIPE_S, EVENT_ID0);
    CHECK_EQ(k.a.GetValue(0), 1.0f);
}

TWINS(FalseAssertion, "misuse", "the assertion !faulty is false") { ASSERT(!faulty); }
