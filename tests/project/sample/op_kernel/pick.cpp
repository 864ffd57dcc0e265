#include "kernel_operator.h"
#include "pick_keys.h"

template <typename T, int step>
__global__ __aicore__ void pick(GM_ADDR state, GM_ADDR stateOut, GM_ADDR workspace, GM_ADDR tiling) {
    AscendC::GlobalTensor<T> values;
    values.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(state));
    values.SetValue(1, values.GetValue(0) + step);
    AscendC::DataCacheCleanAndInvalid<T, AscendC::CacheLine::ENTIRE_DATA_CACHE>(values);
}
