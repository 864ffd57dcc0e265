// Bounds, lifetimes, alignment, overlap, limits and uninitialised data.
#include "bench.h"
#include "kernel_operator_list_tensor_intf.h"

static DataCopyExtParams Floats(uint32_t count) { return {1, count * 4, 0, 0, 0}; }

TWINS(PastTheEndOfABuffer, "out-of-bounds", "bytes 0 to 1028 of a UB buffer of 1024") {
    Duplicate(k.a, 0.0f, kCount + faulty);
}

TWINS(StridePastTheEndOfABuffer, "out-of-bounds", "UB buffer") { Duplicate(k.a, 0.0f, 64, 4, 1, 8 + faulty); }

TWINS(PartOfABufferTooLong, "out-of-bounds", "bytes 32 to 68") {
    TBuf<> buffer;
    k.pipe.InitBuffer(buffer, 64);
    buffer.GetWithOffset<float>(8 + faulty, 32);
}

TWINS(IntoTheNextAllocation, "out-of-bounds", "a global allocation of 1024") {
    DataCopy(k.a, k.x[faulty ? kCount : kCount - 8], 8);
}

TWINS(HostMemory, "out-of-bounds", "no global allocation") {
    float onTheHost[8] = {};
    DataCopy(k.a, faulty ? GlobalAt<float>(onTheHost) : k.x, 8);
}

TWINS(GatherPastTheEnd, "out-of-bounds", "reads src") {
    k.Load();
    Gather(k.b, k.a, k.Holding<uint32_t>({0, 1020}), faulty ? 4 : 0, 2);
}

TWINS(TilingDataTooShort, "out-of-bounds", "reads 8 bytes where there are 4") {
    REGISTER_TILING_DEFAULT(uint64_t);
    GET_TILING_DATA(data, k.y.GetPhyAddr(kCount - 2 + faulty));
}

TWINS(PastTheEndOfAList, "out-of-bounds", "tensor 2 of a list of 2") {
    uint64_t words[] = {40, uint64_t{2} << 32 | 1, 10, uint64_t{1} << 32 | 1, 20, 0x1000, 0x2000};
    ListTensorDesc list(words);
    uint64_t shape[1];
    TensorDesc<float> tensor;
    tensor.SetShapeAddr(shape);
    list.GetDesc(tensor, list.GetSize() - 1 + faulty);
    CHECK_EQ(tensor.GetShape(0), 20u);
    CHECK_EQ(reinterpret_cast<uintptr_t>(tensor.GetDataPtr()), 0x2000u);
}

TWINS(UsedAfterFreeTensor, "use-after-free", "FreeTensor last freed") {
    TQue<TPosition::VECOUT, 1> queue;
    k.pipe.InitBuffer(queue, 1, 32);
    LocalTensor<float> old = queue.AllocTensor<float>();
    queue.FreeTensor(old);
    const LocalTensor<float> fresh = queue.AllocTensor<float>();
    Duplicate(faulty ? old : fresh, 0.0f, 8);
}

TWINS(UsedAfterReset, "use-after-free", "reset or destroyed") {
    k.pipe.Reset();
    const LocalTensor<float> fresh = k.Buffer();
    Duplicate(faulty ? k.a : fresh, 0.0f, 8);
}

TWINS(TensorWithNoMemory, "misuse", "has no memory") { Duplicate(faulty ? LocalTensor<float>() : k.a, 0.0f, 8); }

TWINS(MisalignedOperand, "misaligned", "src starting 16 bytes past") { Abs(k.b, k.a[faulty ? 4 : 8], 8); }

TWINS(MisalignedCopy, "misaligned", "dst starting 4 bytes past") { DataCopyPad(k.a[faulty], k.x[1], Floats(3), {}); }

TWINS(GatherOffsetsCountBytes, "misaligned", "counts bytes") {
    Gather(k.b, k.a, k.Holding<uint32_t>({0, faulty ? 1u : 4u}), 0, 2);
}

TWINS(ShiftedOperands, "overlap", "part of src1") { Add(k.a, k.b, k.a[faulty ? 8 : 0], 128); }

TWINS(WideningInPlace, "overlap", "part of src") {
    Cast(k.a, k.a.ReinterpretCast<half>()[faulty ? 0 : kCount], RoundMode::CAST_NONE, kCount);
}

TWINS(RepeatReadsAnEarlierResult, "overlap", "part of src") {
    Abs(k.a, k.a, 64, 2, {1, 1, 8, uint8_t(faulty ? 0 : 8)});
}

TWINS(GatherInPlace, "overlap", "part of src") { Gather(faulty ? k.a : k.b, k.a, k.Holding<uint32_t>({4, 0}), 0, 2); }

TWINS(UnifiedBufferIsFull, "limit", "196640 bytes, of 196608") { k.Buffer<uint8_t>(189 * 1024 + faulty); }

TWINS(TooManyBuffers, "limit", "more than 64 buffers") {
    for (int made = 3; made < 64 + faulty; ++made) k.Buffer(8);
}

static LocalTensor<float> Last8KiB(Bench& k) { return k.Buffer(189 * 256)[181 * 256]; }
static void SelectOnce(Bench& k) {
    Select(k.a, k.b.ReinterpretCast<uint8_t>(), k.c, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
}

TWINS(DataDoesNotOutlastSelectInTheLast8KiB, "limit", "184 KiB") {
    const LocalTensor<float> top = Last8KiB(k);
    Duplicate(top, 0.0f, 8);
    SelectOnce(k);
    PipeBarrier<PIPE_V>();
    if (!faulty) Duplicate(top, 1.0f, 8);
    CHECK_EQ(ValueAt(top, 0), 1.0f);
}

TWINS(CopyToTheLast8KiBBeforeSelect, "limit", "184 KiB") {
    DataCopy(Last8KiB(k), k.x, 8);
    if (!faulty) Sync<HardEvent::MTE2_V>();
    SelectOnce(k);
}

TWINS(CopyToTheLast8KiBAfterSelect, "limit", "184 KiB") {
    SelectOnce(k);
    if (!faulty) Sync<HardEvent::V_MTE2>();
    DataCopy(Last8KiB(k), k.x, 8);
}

TWINS(TooManyRepeats, "limit", "repeat count 256") { Duplicate(k.a, 0.0f, 64, 255 + faulty, 1, 0); }
TWINS(MaskWiderThanARepeat, "limit", "mask 65") { Duplicate(k.a, 0.0f, 64 + faulty, 1, 1, 8); }
TWINS(NegativeCount, "limit", "count -1") { Abs(k.a, k.a, -faulty); }
TWINS(TooManyRows, "limit", "blockCount 4096") { DataCopy(k.a, k.x, DataCopyParams(4095 + faulty, 0, 0, 0)); }
TWINS(TooMuchPadding, "limit", "padding") { DataCopyPad(k.a, k.x, Floats(1), {true, 0, uint8_t(8 + faulty), 0}); }

TWINS(GatherOfTooManyRepeats, "limit", "count 16384") {
    const LocalTensor<uint32_t> offsets = k.Buffer<uint32_t>(16384);
    Duplicate(offsets, 0u, 16384);
    PipeBarrier<PIPE_V>();
    Gather(k.Buffer(16384), k.a, offsets, 0, 16383 + faulty);
}

TWINS(ComputedTailIsStored, "uninitialised", "bytes 20 to 32 of src") {
    DataCopyPad(k.a, k.x, Floats(5), {});
    Sync<HardEvent::MTE2_V>();
    Exp(k.b, k.a, kCount);
    Sync<HardEvent::V_MTE3>();
    DataCopyPad(k.y, k.b, Floats(faulty ? 8 : 5));
}

TWINS(DataCopyRoundsDown, "uninitialised", "rounds down") {
    DataCopy(k.a, k.x, 15);
    CHECK_EQ(ValueAt(k.a, 7 + faulty), 7.0f);
}

TWINS(PaddingValueNeedsPadding, "uninitialised", "GetValue") {
    DataCopyPad(k.a, k.x, Floats(5), {true, 0, uint8_t(faulty ? 0 : 3), -1.0f});
    CHECK_EQ(ValueAt(k.a, 7), -1.0f);
}

TWINS(SumIncludesTheTail, "uninitialised", "GetValue") {
    DataCopyPad(k.a, k.x, Floats(5), {});
    Sync<HardEvent::MTE2_V>();
    ReduceSum(k.b, k.a, k.c, 5 + faulty);
    CHECK_EQ(k.b.GetValue(0), 10.0f);
}

TWINS(AccumulatorNeverCleared, "uninitialised", "GetValue") {
    if (!faulty) Duplicate(k.b, 1.0f, kCount);
    k.Load();
    Axpy(k.b, k.a, 2.0f, kCount);
    CHECK_EQ(ValueAt(k.b, 3), 7.0f);
}

TWINS(SelectPicksFromTheTail, "uninitialised", "GetValue") {
    DataCopyPad(k.a, k.x, Floats(5), {});
    const auto bits = k.Holding<uint8_t>({uint8_t(faulty ? 0x3F : 0x1F)});
    Select(k.b, bits, k.a, -1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 8);
    CHECK_EQ(ValueAt(k.b, 5), -1.0f);
}

// 16-bit words whose first five bits are 0, and whose others come from a tile's tail.
static LocalTensor<uint16_t> FiveComparisons(Bench& k) {
    const auto bits = k.Buffer<uint16_t>();
    DataCopyPad(k.a, k.x, Floats(5), {});
    Sync<HardEvent::MTE2_V>();
    CompareScalar(bits, k.a, 9.0f, CMPMODE::GT, 64);
    PipeBarrier<PIPE_V>();
    return bits;
}

TWINS(ComparisonIsDefinedBitByBit, "uninitialised", "GetValue") {
    const auto bits = FiveComparisons(k);
    Select(k.b, bits, k.c, -1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 8);
    CHECK_EQ(ValueAt(k.b, 4 + faulty), -1.0f);
}

TWINS(ComparisonsCombineBitByBit, "uninitialised", "GetValue") {
    const auto bits = FiveComparisons(k);
    Or(bits, bits, bits, 4);
    PipeBarrier<PIPE_V>();
    Not(bits, bits, 4);
    Duplicate(k.c, 1.0f, 8);
    PipeBarrier<PIPE_V>();
    Select(k.b, bits, k.c, -1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 8);
    CHECK_EQ(ValueAt(k.b, 4 + faulty), 1.0f);
}

TWINS(AndClearsTheTail, "uninitialised", "GetValue") {
    const auto bits = FiveComparisons(k);
    And(bits, bits, k.Holding<uint16_t>({uint16_t(faulty ? 0x11F : 0x1F)}), 1);
    CHECK_EQ(ValueAt(bits, 0), 0);
}

TWINS(OrSetsTheTail, "uninitialised", "GetValue") {
    const auto bits = FiveComparisons(k);
    Or(bits, k.Holding<uint16_t>({uint16_t(faulty ? 0x7FE0 : 0xFFE0)}), bits, 1);
    CHECK_EQ(ValueAt(bits, 0), 0xFFE0);
}

TWINS(QueueBufferForgetsItsContents, "uninitialised", "GetValue") {
    TQue<TPosition::VECOUT, 1> queue;
    k.pipe.InitBuffer(queue, 1, 32);
    for (int round = 0; round < 2; ++round) {
        LocalTensor<float> tile = queue.AllocTensor<float>();
        if (round == 0 || !faulty) tile.SetValue(0, 1.0f);
        tile.GetValue(0);
        queue.FreeTensor(tile);
    }
}

TWINS_ON(2, UnifiedBufferIsPerCore, "uninitialised", "on core 1") {
    if (k.core == 0 || !faulty) k.a.SetValue(0, 1.0f);
    k.a.GetValue(0);
}

TWINS(WorkspaceStartsAsGarbage, "uninitialised", "GetValue") {
    k.Load();
    DataCopyPad(k.workspace, k.a, Floats(3));
    Sync<HardEvent::MTE3_MTE2>();
    DataCopy(k.b, k.workspace, 8);
    CHECK_EQ(ValueAt(k.b, 2 + faulty), 2.0f);
}

TWINS(ScalarReadOfFreshWorkspace, "uninitialised", "workspace") {
    k.workspace.SetValue(0, 1.0f);
    k.workspace.GetValue(faulty);
}
