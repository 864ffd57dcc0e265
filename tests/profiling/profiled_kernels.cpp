// Small kernels whose modelled times can be worked out by hand. test_cost_model.py runs them all in one program.
#include "tikicpulib.h"

using namespace AscendC;

namespace {

constexpr uint32_t kFloats = 4096;
constexpr uint32_t kSlabFloats = 16 * 1024;

struct Memory {
    explicit Memory(GM_ADDR address) {
        TBuf<> buffer;
        pipe.InitBuffer(buffer, 3 * kSlabFloats * sizeof(float));
        local = buffer.Get<float>();
        global.SetGlobalBuffer(reinterpret_cast<float*>(address));
    }

    TPipe pipe;
    LocalTensor<float> local;
    GlobalTensor<float> global;
};

void Compute(const LocalTensor<float>& values) {
    for (int i = 0; i < 20; ++i) {
        Duplicate(values, 1.0f, kFloats);
        PipeBarrier<PIPE_V>();
    }
}

void CopyThenCompute(GM_ADDR address, bool waits) {
    Memory memory(address);
    DataCopy(memory.local, memory.global, kFloats);
    if (waits) {
        SetFlag<HardEvent::MTE2_V>(0);
        WaitFlag<HardEvent::MTE2_V>(0);
    }
    Compute(memory.local[kFloats]);
}

void overlapped(GM_ADDR address) { CopyThenCompute(address, false); }
void in_turn(GM_ADDR address) { CopyThenCompute(address, true); }

void AddAt(uint32_t dst, uint32_t second) {
    Memory memory(nullptr);
    Add(memory.local[dst], memory.local, memory.local[second], kFloats);
}

// The first, third and fifth layouts of the vendor's bank_conflict_ub example.
void banks_apart() { AddAt(0x20000 / 4, 0x10100 / 4); }
void reads_collide() { AddAt(0x14100 / 4, 0x10000 / 4); }
void write_collides() { AddAt(0x4020 / 4, 0x10100 / 4); }

void few_lanes() {
    Memory memory(nullptr);
    Sqrt(memory.local, memory.local, 8, 100, {1, 1, 8, 8});
}

void ReadTwice(GM_ADDR address, uint32_t offset, CacheMode mode) {
    Memory memory(address);
    memory.global.SetL2CacheHint(mode);
    DataCopy(memory.local, memory.global[offset], kFloats);
    DataCopy(memory.local[kFloats], memory.global[offset], kFloats);
}

void cached(GM_ADDR address) { ReadTwice(address, 0, CacheMode::CACHE_MODE_NORMAL); }
void bypassed(GM_ADDR address) { ReadTwice(address, 0, CacheMode::CACHE_MODE_DISABLE); }
void misaligned(GM_ADDR address) { ReadTwice(address, 8, CacheMode::CACHE_MODE_NORMAL); }

void TakeTurns(bool meets) {
    Memory memory(nullptr);
    if (GetBlockIdx() == 0) Compute(memory.local);
    if (meets) SyncAll();
    if (GetBlockIdx() == 1) Compute(memory.local);
}

void side_by_side() { TakeTurns(false); }
void meeting() { TakeTurns(true); }

void two_waves() {
    Memory memory(nullptr);
    Compute(memory.local);
}

}  // namespace

int main() {
    GM_ADDR memory = static_cast<GM_ADDR>(GmAlloc(2 * kFloats * sizeof(float)));
    ICPU_RUN_KF(overlapped, 1, memory);
    ICPU_RUN_KF(in_turn, 1, memory);
    ICPU_RUN_KF(banks_apart, 1);
    ICPU_RUN_KF(reads_collide, 1);
    ICPU_RUN_KF(write_collides, 1);
    ICPU_RUN_KF(few_lanes, 1);
    ICPU_RUN_KF(cached, 1, memory);
    ICPU_RUN_KF(bypassed, 1, memory);
    ICPU_RUN_KF(misaligned, 1, memory);
    ICPU_RUN_KF(side_by_side, 2);
    ICPU_RUN_KF(meeting, 2);
    ICPU_RUN_KF(two_waves, 41);
}
