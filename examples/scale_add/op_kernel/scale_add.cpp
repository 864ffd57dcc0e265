#include "kernel_operator.h"

using namespace AscendC;

constexpr int64_t kTile = 4096;

extern "C" __global__ __aicore__ void scale_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling) {
    using T = DTYPE_X;
    GET_TILING_DATA(plan, tiling);
    GlobalTensor<T> xGlobal, yGlobal, zGlobal;
    xGlobal.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
    yGlobal.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));
    zGlobal.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(z));

    TPipe pipe;
    TQue<TPosition::VECIN, 1> inputs;
    TQue<TPosition::VECOUT, 1> outputs;
    pipe.InitBuffer(inputs, 2, 2 * kTile * sizeof(T));
    pipe.InitBuffer(outputs, 2, kTile * sizeof(T));

    // The cores take the tiles in turn.
    for (int64_t start = GetBlockIdx() * kTile; start < plan.elements; start += GetBlockNum() * kTile) {
        const int32_t count = plan.elements - start < kTile ? plan.elements - start : kTile;
        const DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};

        LocalTensor<T> in = inputs.AllocTensor<T>();
        DataCopyPad(in, xGlobal[start], copy, DataCopyPadExtParams<T>());
        DataCopyPad(in[kTile], yGlobal[start], copy, DataCopyPadExtParams<T>());
        inputs.EnQue(in);
        in = inputs.DeQue<T>();

        LocalTensor<T> out = outputs.AllocTensor<T>();
        Muls(out, in, static_cast<T>(plan.alpha), count);
        Add(out, out, in[kTile], count);
        inputs.FreeTensor(in);
        outputs.EnQue(out);
        out = outputs.DeQue<T>();

        DataCopyPad(zGlobal[start], out, copy);
        outputs.FreeTensor(out);
    }
}
