#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void gather_facts(GM_ADDR x, GM_ADDR sides, GM_ADDR scale, GM_ADDR unused, GM_ADDR out,
                                                   GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(facts, tiling);
    GlobalTensor<DTYPE_SCALE> given;
    GlobalTensor<float> result;
    given.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_SCALE*>(scale));
    result.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(out));
    result.SetValue(0, facts.flags);
    result.SetValue(1, facts.inner.letter);
    result.SetValue(2, facts.inner.sides[2]);
    result.SetValue(3, facts.inner.cores);
    result.SetValue(4, facts.blocks);
    result.SetValue(5, static_cast<float>(given.GetValue(0)));
    result.SetValue(6, sizeof(DTYPE_X) + FROM_CMAKE);
    if (TILING_KEY_IS(1)) {
        result.SetValue(7, 10);
    } else if (TILING_KEY_IS(2)) {
        result.SetValue(7, 20);
    }
    DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(result);
}
