// A first kernel, y = 2x + 1, with a mistake that the simulator finds. docs/simulator.md walks through it.
//
//     c++ -std=c++17 find_a_race.cpp $(ascendstep config --cflags --libs) && ./a.out            # reports the race
//     c++ -std=c++17 -DFIXED find_a_race.cpp $(ascendstep config --cflags --libs) && ./a.out    # runs clean
#include <cstdio>

#include "kernel_operator.h"
#include "tikicpulib.h"

using namespace AscendC;

constexpr uint32_t kCores = 8;
constexpr uint32_t kTilesPerCore = 4;
constexpr uint32_t kTile = 1024;

extern "C" __global__ __aicore__ void double_plus_one(GM_ADDR x, GM_ADDR y) {
    const int64_t start = GetBlockIdx() * kTilesPerCore * kTile;
    GlobalTensor<float> input, output;
    input.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x) + start);
    output.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y) + start);

    // With two buffers in each queue, one tile is copied while another is computed.
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inputs;
    TQue<TPosition::VECOUT, 1> outputs;
    pipe.InitBuffer(inputs, 2, kTile * sizeof(float));
    pipe.InitBuffer(outputs, 2, kTile * sizeof(float));

    for (uint32_t tile = 0; tile < kTilesPerCore; ++tile) {
        LocalTensor<float> in = inputs.AllocTensor<float>();
        DataCopy(in, input[tile * kTile], kTile);
#ifdef FIXED
        // This pair makes the vector pipe wait for the copy.
        inputs.EnQue(in);
        in = inputs.DeQue<float>();
#endif

        LocalTensor<float> out = outputs.AllocTensor<float>();
        Muls(out, in, 2.0f, kTile);
        PipeBarrier<PIPE_V>();
        Adds(out, out, 1.0f, kTile);
        inputs.FreeTensor(in);

        outputs.EnQue(out);
        out = outputs.DeQue<float>();
        DataCopy(output[tile * kTile], out, kTile);
        outputs.FreeTensor(out);
    }
}

int main() {
    constexpr uint32_t count = kCores * kTilesPerCore * kTile;
    auto* x = static_cast<float*>(GmAlloc(count * sizeof(float)));
    auto* y = static_cast<float*>(GmAlloc(count * sizeof(float)));
    for (uint32_t i = 0; i < count; ++i) x[i] = static_cast<float>(i);

    SetKernelMode(KernelMode::AIV_MODE);
    ICPU_RUN_KF(double_plus_one, kCores, reinterpret_cast<GM_ADDR>(x), reinterpret_cast<GM_ADDR>(y));

    uint32_t right = 0;
    for (uint32_t i = 0; i < count; ++i) right += y[i] == 2 * x[i] + 1;
    std::printf("%u of %u results are right\n", right, count);
    GmFree(x);
    GmFree(y);
    return right == count ? 0 : 1;
}
