// Each body is two kernels: with `faulty` it must break the rule, in those words, and without it must be clean.
#include "rig.h"

namespace {

constexpr int kSide = 16;
constexpr int kSquare = kSide * kSide;

struct Scene {
    void Multiply(const GlobalTensor<float>& left, const GlobalTensor<float>& right, const GlobalTensor<float>& out,
                  uint8_t atomic = 0) {
        mm.SetTensorA(left);
        mm.SetTensorB(right);
        mm.IterateAll(out, atomic);
    }

    LocalTensor<float> Buffer(uint32_t bytes = kSquare * sizeof(float)) {
        TBuf<> buffer;
        pipe.InitBuffer(buffer, bytes);
        return buffer.Get<float>();
    }

    LocalTensor<float> Ones() {
        const LocalTensor<float> ones = Buffer();
        Duplicate(ones, 1.0f, kSquare);
        PipeBarrier<PIPE_ALL>();
        return ones;
    }

    GlobalTensor<float> Workspace() {
        GlobalTensor<float> workspace;
        workspace.SetGlobalBuffer(reinterpret_cast<float*>(GetUserWorkspace(nullptr)));
        return workspace;
    }

    // Each has room for two squares.
    GlobalTensor<float> a, b, c;
    TCubeTiling tiling = TilingOf(TilerFor(kSide, kSide, kSide));
    TPipe pipe{};
    Matmul<InMemory<float>, InMemory<float, true>, InMemory<float>> mm{};
    const int64_t core = GetBlockIdx();
};

using Body = void (*)(Scene& s, bool faulty);

void CheckTwins(Body body, KernelMetaType type, bool registers, const std::string& rule, const char* words) {
    const auto reportOf = [&](bool faulty) {
        Numbers<> a(2 * kSquare), b(2 * kSquare), c(2 * kSquare);
        return Launch([&] {
            KERNEL_TASK_TYPE_DEFAULT(type);
            Scene s{a.Tensor(), b.Tensor(), c.Tensor()};
            if (!registers) return body(s, faulty);
            REGIST_MATMUL_OBJ(&s.pipe, GetSysWorkSpacePtr(), s.mm, &s.tiling);
            body(s, faulty);
        });
    };
    const std::string report = reportOf(true);
    CHECK_CONTAINS(report, rule + " in kernel test, on core ");
    CHECK_CONTAINS(report, words);
    CHECK_CONTAINS(report, "test_rules.cpp:");
    CHECK_EQ(reportOf(false), "");
}

template <HardEvent event>
void Await() {
    const TEventID id = GetTPipePtr()->FetchEventID(event);
    SetFlag<event>(id);
    WaitFlag<event>(id);
}

}  // namespace

#define RULE(name, type, registers, rule, words)                         \
    static void Body##name(Scene& s, bool faulty);                       \
    TEST(name) { CheckTwins(Body##name, type, registers, rule, words); } \
    static void Body##name(Scene& s, bool faulty)
#define ONE_CORE(name, rule, words) RULE(name, KERNEL_TYPE_MIX_AIC_1_1, true, rule, words)
#define TWO_CORES(name, rule, words) RULE(name, KERNEL_TYPE_MIX_AIC_1_2, true, rule, words)
// These call REGISTER themselves.
#define UNREGISTERED(name, rule, words) RULE(name, KERNEL_TYPE_MIX_AIC_1_2, false, rule, words)
#define REGISTER() REGIST_MATMUL_OBJ(&s.pipe, GetSysWorkSpacePtr(), s.mm, &s.tiling)

// The correct twin also shows what needs no flag: a copy out, a chain of products, and a copy back in.
ONE_CORE(ProductOverwritesWhatIsBeingLoaded, "pipe-race", "MTE2_MTE3") {
    DataCopy(s.a, s.Ones(), kSquare);
    DataCopy(s.Buffer(), s.c, kSquare);
    if (!faulty) Await<HardEvent::MTE2_MTE3>();
    s.Multiply(s.a, s.b, s.c);
    s.Multiply(s.c, s.b, s.a);
    DataCopy(s.Buffer(), s.a, kSquare);
}

ONE_CORE(AProductDoesNotWaitForTheVectorPipe, "pipe-race", "V_MTE3") {
    const LocalTensor<float> tile = s.Buffer();
    Duplicate(tile, 1.0f, kSquare);
    s.Multiply(s.a, s.b, s.c);
    if (!faulty) Await<HardEvent::V_MTE3>();
    DataCopy(s.c, tile, kSquare);
}

ONE_CORE(OperandStillInTheScalarCache, "scalar-cache", "may not hold its new value") {
    s.a.SetValue(0, 1);
    if (!faulty) DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(s.a);
    s.Multiply(s.a, s.b, s.c);
}

ONE_CORE(ResultReadThroughAnOldLine, "scalar-cache", "may read an old value") {
    s.c.GetValue(0);
    s.Multiply(s.a, s.b, s.c);
    if (!faulty) DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(s.c);
    s.c.GetValue(0);
}

TWO_CORES(ChainAcrossCores, "core-race", "of A in global memory") {
    if (s.core == 0) s.Multiply(s.a, s.b, s.c);
    if (!faulty) SyncAll();
    if (s.core == 1) s.Multiply(s.c, s.b, s.c[kSquare]);
}

TWO_CORES(TilesThatShareAColumn, "core-race", "of C in global memory") {
    s.mm.SetSingleShape(kSide, faulty ? 8 : 7, kSide);
    s.Multiply(s.a, s.b, s.c[s.core * 7]);
}

TWO_CORES(SplitOfKWithoutAtomics, "core-race", "of C in global memory") {
    s.Multiply(s.a[s.core * kSquare], s.b, s.c, !faulty);
}

TWO_CORES(SyncAllWithTheMatrixCores, "deadlock", "they never get there") {
    s.Multiply(s.a, s.b, s.c[s.core * kSquare]);
    faulty ? SyncAll<false>() : SyncAll();
}

ONE_CORE(APastItsAllocation, "out-of-bounds", "reads A") { s.Multiply(s.a[kSquare + faulty], s.b, s.c); }
ONE_CORE(CPastItsAllocation, "out-of-bounds", "writes C") { s.Multiply(s.a, s.b, s.c[kSquare + faulty]); }

ONE_CORE(TransposedBPastItsAllocation, "out-of-bounds", "reads B") {
    s.mm.SetOrgShape(kSide, kSide, kSide, faulty ? 34 : 33);
    s.mm.SetTensorA(s.a);
    s.mm.SetTensorB(s.b, true);
    s.mm.IterateAll(s.c);
}

// The rows of the correct twin interleave.
ONE_CORE(ProductInPlace, "overlap", "over a part of A") {
    s.mm.SetOrgShape(kSide, kSide, 2 * kSide, kSide, 2 * kSide);
    s.Multiply(s.a, s.b, s.a[kSide - faulty]);
}

ONE_CORE(FactorInUnwrittenWorkspace, "uninitialised", "bytes 992 to 1024 of B") {
    DataCopy(s.Workspace(), s.Ones(), faulty ? kSquare - 8 : kSquare);
    s.Multiply(s.a, s.Workspace(), s.c);
}

ONE_CORE(AddingToUnwrittenWorkspace, "uninitialised", "of C") {
    s.Multiply(s.a, s.b, s.Workspace(), faulty);
    s.Multiply(s.a, s.b, s.Workspace(), 1);
}

ONE_CORE(TransposeThatTheTypeLacks, "wrong-on-chip", "transposes A") {
    s.mm.SetTensorA(s.a, faulty);
    s.mm.SetTensorB(s.b, true);
    s.mm.IterateAll(s.c);
}

ONE_CORE(OrgShapeAfterSingleShape, "wrong-on-chip", "does not see the last SetSingleShape") {
    s.mm.SetSingleShape(8, 8, 8);
    s.mm.SetOrgShape(8, 8, 8);
    if (!faulty) s.mm.SetSingleShape(8, 8, 8);
    s.Multiply(s.a, s.b, s.c);
}

ONE_CORE(RequestWhileCopiesAreAtomic, "wrong-on-chip", "would be atomic") {
    SetAtomicAdd<float>();
    if (!faulty) SetAtomicNone();
    s.Multiply(s.a, s.b, s.c, 1);
}

ONE_CORE(BiasThatTheTilingLacks, "wrong-on-chip", "ignores the bias") {
    s.tiling.isBias = !faulty;
    s.mm.Init(&s.tiling);
    s.mm.SetBias(s.b);
    s.Multiply(s.a, s.b, s.c);
}

ONE_CORE(SecondProductWithNoOperands, "misuse", "lacks an operand") {
    s.Multiply(s.a, s.b, s.c);
    if (!faulty) s.mm.SetTensorB(s.b);
    s.mm.IterateAll(s.c);
}

ONE_CORE(SequentialWrite, "misuse", "enSequentialWrite") {
    s.mm.SetTensorA(s.a);
    s.mm.SetTensorB(s.b);
    s.mm.IterateAll(s.c, 0, faulty);
}

ONE_CORE(UnknownAtomicMode, "limit", "enAtomic 4") { s.Multiply(s.a, s.b, s.c, 3 + faulty); }

UNREGISTERED(AtomicBfloat16, "misuse", "atomic on bfloat16_t") {
    Numbers<bfloat16_t> memory(2 * kSquare);
    Matmul<InMemory<bfloat16_t>, InMemory<bfloat16_t>, InMemory<bfloat16_t>, InMemory<float>> mm;
    REGIST_MATMUL_OBJ(&s.pipe, GetSysWorkSpacePtr(), mm, &s.tiling);
    if (s.core > 0) return;
    mm.SetTensorA(memory.Tensor());
    mm.SetTensorB(memory.Tensor());
    mm.IterateAll(memory.Tensor()[kSquare], faulty);
}

ONE_CORE(EmptyProduct, "limit", "singleN 0") {
    s.mm.SetSingleShape(1, !faulty, 1);
    s.Multiply(s.a, s.b, s.c);
}

ONE_CORE(KBeyondTheTiling, "limit", "singleK 17") {
    s.mm.SetOrgShape(kSide, kSide, 17);
    s.mm.SetSingleShape(kSide, kSide, kSide + faulty);
    s.Multiply(s.a, s.b, s.c);
}

ONE_CORE(RowsShorterThanTheProduct, "limit", "orgN 15") {
    s.mm.SetOrgShape(kSide, kSide - faulty, kSide);
    s.Multiply(s.a, s.b, s.c);
}

ONE_CORE(PitchBeyond16Bits, "limit", "orgKa 65536") {
    s.mm.SetOrgShape(1, kSide, 65535 + faulty, kSide);
    s.mm.SetSingleShape(1, kSide, kSide);
    s.Multiply(s.a, s.b, s.c);
}

ONE_CORE(BufferOverTheMessage, "limit", "last 256 bytes") {
    s.Buffer(ascendstep::kUbBytes - (faulty ? 224 : 256));
    s.Multiply(s.a, s.b, s.c);
}

ONE_CORE(LiteralIdOfTheClientsFlag, "deadlock", "flag 0 of MTE3_S a second time") {
    const TEventID id = faulty ? 0 : s.pipe.FetchEventID(HardEvent::MTE3_S);
    SetFlag<HardEvent::MTE3_S>(id);
    WaitFlag<HardEvent::MTE3_S>(id);
}

UNREGISTERED(ObjectNeverRegistered, "misuse", "no matrix core knows") {
    decltype(s.mm) other;
    REGISTER();
    (faulty ? other : s.mm).SetOrgShape(1, 1, 1);
}

UNREGISTERED(ObjectWithNoTiling, "misuse", "has no tiling") {
    REGIST_MATMUL_OBJ(&s.pipe, GetSysWorkSpacePtr(), s.mm);
    if (!faulty) s.mm.Init(&s.tiling);
    s.Multiply(s.a, s.b, s.c, 1);
}

UNREGISTERED(BufferBeforeRegistration, "misuse", "comes after InitBuffer") {
    if (faulty) s.Buffer();
    REGISTER();
    s.Buffer();
}

UNREGISTERED(LastCoreReturnsEarly, "deadlock", "not reached by core 1") {
    if (faulty && s.core == 1) return;
    REGISTER();
}

UNREGISTERED(FirstCoreReturnsEarly, "deadlock", "not reached by core 0") {
    if (faulty && s.core == 0) return;
    REGISTER();
}

UNREGISTERED(RegistrationOutOfScope, "deadlock", "has stopped serving") {
    {
        REGISTER();
        s.Multiply(s.a, s.b, s.c, 1);
    }
    if (faulty) s.Multiply(s.a, s.b, s.c, 1);
}

UNREGISTERED(RegistrationTwice, "deadlock", "a second time") {
    for (int i = 0; i <= faulty; ++i) {
        REGISTER();
    }
}

UNREGISTERED(KernelTypeWithNoMatrixCore, "deadlock", "the kernel's type has none") {
    KERNEL_TASK_TYPE_DEFAULT(faulty ? KERNEL_TYPE_MIX_AIV_1_0 : KERNEL_TYPE_MIX_AIC_1_1);
    REGISTER();
}

UNREGISTERED(UserWorkspaceForTheSystems, "out-of-bounds", "system workspace") {
    REGIST_MATMUL_OBJ(&s.pipe, faulty ? GetUserWorkspace(nullptr) : GetSysWorkSpacePtr(), s.mm, &s.tiling);
}

UNREGISTERED(BaseOfNoWholeFractals, "misaligned", "baseM 24") {
    s.tiling.baseM = faulty ? 24 : 32;
    REGISTER();
}

UNREGISTERED(BlockTooLargeForL0A, "limit", "L0A") {
    s.tiling.baseM = faulty ? 528 : 512;
    REGISTER();
}

UNREGISTERED(BlockTooLargeForL0B, "limit", "L0B") {
    s.tiling.baseN = faulty ? 528 : 512;
    REGISTER();
}

UNREGISTERED(BlockTooLargeForL0C, "limit", "L0C") {
    s.tiling.baseM = 128;
    s.tiling.baseN = faulty ? 272 : 256;
    REGISTER();
}

UNREGISTERED(BiasTooLongForItsTable, "limit", "bias table") {
    s.tiling.isBias = 1;
    s.tiling.baseN = faulty ? 272 : 256;
    REGISTER();
}

UNREGISTERED(TooDeepForL1, "limit", "L1") {
    s.tiling.depthA1 = 510 + faulty;
    REGISTER();
}

UNREGISTERED(TilingNeverFilledIn, "limit", "singleCoreM 0") {
    if (faulty) s.tiling = {};
    REGISTER();
}

UNREGISTERED(DepthThatMdlCannotUse, "limit", "CFG_MDL needs 1 or twice that") {
    Matmul<InMemory<float>, InMemory<float>, InMemory<float>, InMemory<float>, CFG_MDL> mdl;
    s.tiling.depthB1 = 2 + faulty;
    REGIST_MATMUL_OBJ(&s.pipe, GetSysWorkSpacePtr(), s.mm, &s.tiling, mdl, &s.tiling);
}

TEST(TilingThatForgetsTheSystemWorkspace) {
    const auto kernel = [] {
        Scene s{};
        REGISTER();
    };
    CHECK_CONTAINS(Launch(kernel, 1, kUserWorkspaceBytes), "has 4096 bytes of system workspace");
    CHECK_EQ(Launch(kernel, 1, ascendstep::kSystemWorkspaceBytes), "");
}
