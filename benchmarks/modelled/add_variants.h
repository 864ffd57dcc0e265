// z = x + y in float16, in the ways that the vendor timed on an Atlas A2 with 48 vector cores at 1.85 GHz.
// The kernel is ours. The timings are from github.com/cannmirror/asc-devkit, in
// examples/01_simd_cpp_api/05_best_practices/00_vector_compute/add_high_performance/README_en.md.
#pragma once

#include "tikicpulib.h"

// The timings are of a square matrix. Each core takes whole rows.
constexpr uint64_t kColumns = 8192;

struct Microseconds {
    double task, s, v, mte2, mte3;
};

struct Variant {
    const char* name;
    uint32_t cores;
    uint32_t tileLength;
    uint8_t buffers;
    bool bypassesL2;
    Microseconds published;
};

inline constexpr Variant kVariants[] = {
    {"one-core", 1, 4096, 1, false, {6909.6, 231.2, 761.7, 6208.8, 2613.2}},
    {"8-KiB-copies", 48, 4096, 1, false, {306.6, 8.2, 15.9, 215.5, 54.3}},
    {"32-KiB-copies", 48, 16384, 1, false, {268.5, 2.8, 12.8, 184.4, 57.4}},
    {"double-buffering", 48, 16384, 2, false, {264.0, 2.8, 12.8, 250.5, 85.0}},
    {"L2-bypass", 48, 16384, 2, true, {187.7, 4.5, 12.8, 176.0, 160.3}},
    // A tile that is an odd multiple of 256 bytes puts x and y in different bank groups.
    {"no-bank-conflict", 48, 16256, 2, true, {184.5, 3.4, 7.0, 171.6, 121.4}},
};

__global__ __aicore__ inline void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint64_t rows, Variant variant) {
    using namespace AscendC;
    GlobalTensor<half> left, right, sums;
    left.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(x));
    right.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(y));
    sums.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(z));
    if (variant.bypassesL2) {
        left.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
        right.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    }

    const uint32_t length = variant.tileLength;
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inputs;
    TQue<TPosition::VECOUT, 1> outputs;
    pipe.InitBuffer(inputs, variant.buffers, 2 * length * sizeof(half));
    pipe.InitBuffer(outputs, variant.buffers, length * sizeof(half));

    const uint64_t end = rows * (GetBlockIdx() + 1) / GetBlockNum() * kColumns;
    for (uint64_t start = rows * GetBlockIdx() / GetBlockNum() * kColumns; start < end; start += length) {
        const uint32_t count = end - start < length ? end - start : length;
        LocalTensor<half> in = inputs.AllocTensor<half>();
        DataCopy(in, left[start], count);
        DataCopy(in[length], right[start], count);
        inputs.EnQue(in);

        in = inputs.DeQue<half>();
        LocalTensor<half> out = outputs.AllocTensor<half>();
        Add(out, in, in[length], count);
        inputs.FreeTensor(in);
        outputs.EnQue(out);

        out = outputs.DeQue<half>();
        DataCopy(sums[start], out, count);
        outputs.FreeTensor(out);
    }
}

inline GM_ADDR AllocateMatrix(uint64_t rows) {
    return static_cast<GM_ADDR>(AscendC::GmAlloc(rows * kColumns * sizeof(half)));
}
