#include "twin_kernels.h"

#include "lib/matmul_intf.h"

namespace twins {
namespace {

using namespace AscendC;

constexpr uint32_t kTile = 1024;

GlobalTensor<float> GlobalAt(float* address) {
    GlobalTensor<float> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
}

// Two tiles of the input, and a result that starts as zeros.
struct Tiles {
    Tiles(float* input, float* output) : in(GlobalAt(input)), out(GlobalAt(output)) {
        DataCopy(x, in, kTile);
        DataCopy(y, in[kTile], kTile);
        Duplicate(z, 0.0f, kTile);
        PipeBarrier<PIPE_ALL>();
    }

    LocalTensor<float> Buffer() {
        TBuf<> buffer;
        pipe.InitBuffer(buffer, kTile * sizeof(float));
        return buffer.Get<float>();
    }

    // Appends the result to the output.
    void Emit() {
        PipeBarrier<PIPE_ALL>();
        DataCopy(out[emitted++ * kTile], z, kTile);
        PipeBarrier<PIPE_ALL>();
    }

    TPipe pipe;
    GlobalTensor<float> in, out;
    const LocalTensor<float> x = Buffer(), y = Buffer(), z = Buffer(), work = Buffer();
    uint32_t emitted = 0;
};

#define STEP(...) (__VA_ARGS__, t.Emit())

void Lanewise(float* in, float* out, const TCubeTiling&) {
    Tiles t(in, out);
    const uint64_t scattered[] = {0x8000F0F0FFFF0005, 0};
    const auto halves = t.z.ReinterpretCast<half>();
    const auto bits = t.work.ReinterpretCast<uint8_t>();
    STEP(Div(t.z, t.x, t.y, 1001));
    STEP(Axpy(t.z, t.x, 0.3f, 77));
    STEP(Mul(t.z, t.x, t.y, 64, 5, {1, 1, 1, 16, 8, 0}));
    STEP(Add(t.z, t.x, t.y, 64, 16, {1, 1, 1, 8, 8, 8}));
    STEP(Mul(t.z, t.x, t.y, 64, 7, {1, 1, 0, 16, 16, 1}));
    STEP(Sub(t.z, t.x, t.y, 37, 7, {1, 1, 0, 9, 8, 1}));
    STEP(Abs(t.z, t.x, scattered, 3, {2, 1, 16, 8}));
    STEP(SetMaskCount(), SetVectorMask<float, MaskMode::COUNTER>(130),
         Adds<float, false>(t.z, t.y, 2.0f, MASK_PLACEHOLDER, 1, {}), SetMaskNorm(), ResetMask());
    STEP(Cast(halves, t.z, RoundMode::CAST_RINT, 1000));
    STEP(Duplicate(halves, half(3), 100, 2, 1, 9));
    STEP(Cast(halves, t.x, RoundMode::CAST_FLOOR, 50, 4, {1, 1, 4, 8}));
    STEP(Compare(bits, t.x, t.y, CMPMODE::LT, kTile));
    STEP(Select(t.z, bits, t.x, t.y, SELMODE::VSEL_TENSOR_TENSOR_MODE, 999));
    STEP(Select(t.z, bits, t.y, 5.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, scattered, 9, {}));
    STEP(Brcb(t.z, t.x, 4, {1, 9}));
    STEP(Transpose(halves, t.x.ReinterpretCast<half>()));
    const auto offsets = t.work.ReinterpretCast<int32_t>();
    STEP(CreateVecIndex(offsets, 3, 100));
    STEP(Muls(offsets, offsets, 12, 100));
    STEP(Gather(t.z, t.x, offsets.ReinterpretCast<uint32_t>(), 4, 100));
    uint64_t kept = 0;
    STEP(GatherMask(t.z, t.x, 2, false, 0, {1, 3, 8, 0}, kept));
    STEP(Tanh(t.z, t.y, kept));
    const uint32_t wide[] = {5, 24}, narrow[] = {5, 1};
    STEP(Broadcast<float, 2, 1>(t.z, t.x, wide, narrow));
    STEP(t.z.SetValue(3, t.x.GetValue(9) + t.in.GetValue(11)));
}

void Reductions(float* in, float* out, const TCubeTiling&) {
    Tiles t(in, out);
    for (const int count : {1, 63, 640, 1001}) {
        STEP(ReduceSum(t.z, t.x, t.work, count));
        STEP(ReduceMax(t.z, t.x, t.work, count, true));
        STEP(ReduceMin(t.z, t.x, t.work, count));
    }
    STEP(ReduceSum(t.z, t.x, t.work, 50, 6, 9));
    STEP(WholeReduceSum(t.z, t.x, 41, 9, 2, 1, 6));
    STEP(WholeReduceMax(t.z, t.x, 64, 9, 1, 1, 8));
    STEP(WholeReduceMin(t.z, t.x, 33, 9, 1, 1, 8, ReduceOrder::ORDER_INDEX_VALUE));
    STEP(BlockReduceSum(t.z, t.x, 16, 44, 1, 1, 8));
    STEP(PairReduceSum(t.z, t.x, 4, 64, 1, 1, 8));
    const auto halves = t.y.ReinterpretCast<half>();
    STEP(Cast(halves, t.x, RoundMode::CAST_RINT, kTile));
    STEP(ReduceSum(t.z.ReinterpretCast<half>(), halves, t.work.ReinterpretCast<half>(), 900));
}

void Routines(float* in, float* out, const TCubeTiling&) {
    Tiles t(in, out);
    STEP(Gelu(t.z, t.x, 301));
    STEP(Power(t.z, 2.0f, t.x, 77));
    STEP(Sum(t.z, t.x, {3, 136, 131}));
    STEP(SoftMax(t.z, t.x, SoftMaxTiling{}, {3, 72, 3, 70}));
    STEP(Sort<float, true>(t.z, t.x, t.y.ReinterpretCast<uint32_t>(), t.work, 5));
    uint64_t from[16], to[16];
    for (int i = 0; i < 16; ++i) from[i] = t.x[16 * i].GetPhyAddr(), to[i] = t.z[8 * i].GetPhyAddr();
    STEP(TransDataTo5HD<float>(to, from, {false, false, 2, 16, 1}));
}

void CopiesAndQueues(float* in, float* out, const TCubeTiling&) {
    Tiles t(in, out);
    STEP(DataCopyPad(t.z, t.in[1], {7, 20, 8, 1, 0}, {true, 2, 3, 9.0f}));
    STEP(DataCopy(t.z, t.x, {3, 2, 1, 4}));
    STEP(DataCopyPad(t.out[20 * kTile + 1], t.x, {5, 36, 1, 12, 0}));
    STEP(SetAtomicAdd<float>(), DataCopy(t.out, t.y, kTile), SetAtomicNone());

    TQue<TPosition::VECIN, 2> queue;
    t.pipe.InitBuffer(queue, 2, 24 * sizeof(float));
    for (uint32_t i = 0; i < 5; ++i) {
        const LocalTensor<float> next = queue.AllocTensor<float>();
        DataCopy(next, t.in[i * 24], 24);
        queue.EnQue(next);
        if (queue.GetTensorCountInQue() < 2) continue;
        LocalTensor<float> oldest = queue.DeQue<float>();
        STEP(Muls(t.z, oldest, 2.0f, 24));
        queue.FreeTensor(oldest);
    }
    LocalTensor<float> last = queue.DeQue<float>();
    queue.FreeTensor(last);
}

// Two chained products in bands of rows, which are the same for any number of cores. Then every band adds to one
// matrix: their maximum, since that does not depend on the order.
void Products(float* in, float* out, const TCubeTiling& tiling) {
    using Operand = MatmulType<TPosition::GM, CubeFormat::ND, float, true>;
    constexpr uint32_t kBand = 16;
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    TPipe pipe;
    Matmul<Operand, Operand, Operand> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
    for (uint32_t pass = 0; pass < 3; ++pass) {
        for (uint32_t row = GetBlockIdx() * kBand; row < kTwinSide; row += GetBlockNum() * GetTaskRation() * kBand) {
            mm.SetSingleShape(kBand, kTwinSide, kTwinSide);
            mm.SetTensorA(GlobalAt(in)[row * kTwinSide]);
            mm.SetTensorB(GlobalAt(pass ? out : in), true);
            mm.IterateAll(GlobalAt(out)[pass * kTwinInputs + (pass < 2 ? row * kTwinSide : 0)], pass < 2 ? 0 : 2);
            mm.End();
        }
        SyncAll();
    }
}

}  // namespace
}  // namespace twins

const std::vector<TwinKernel> TWIN_KERNELS{{"Lanewise", twins::Lanewise},
                                           {"Reductions", twins::Reductions},
                                           {"Routines", twins::Routines},
                                           {"CopiesAndQueues", twins::CopiesAndQueues},
                                           {"Products", twins::Products, true}};
