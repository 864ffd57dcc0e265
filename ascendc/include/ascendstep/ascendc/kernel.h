// A kernel's entry: qualifiers, tiling data, and which core it is on.
#pragma once

#include <math.h>  // The scalar unit's sqrt(float) is in the global namespace.

#include "ascendstep/ascendc/base.h"

#define __global__
#define __aicore__
#define __vector__
#define __gm__
#define __ubuf__
#define GM_ADDR __gm__ uint8_t*

#ifndef __CCE_AICORE__
#define __CCE_AICORE__ 220
#endif

#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define ASCEND_IS_NOT_AIV constexpr(false)
#define ASCEND_IS_NOT_AIC constexpr(true)

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2,
    KERNEL_TYPE_MIX_VECTOR_CORE,  // Meant for another chip. Kernels shared with it get one vector core in each block.
};

namespace ascendstep::aicore {

uint64_t TilingKey();
bool TilingKeyIs(uint64_t key, ASCENDSTEP_CALLER);
void DeclareKernelType(KernelMetaType type);
void ReadTiling(const Site& site, void* data, const void* tiling, size_t bytes);

template <typename T>
T TilingData(const void* tiling, ASCENDSTEP_CALLER) {
    T data;
    ReadTiling({"GET_TILING_DATA", caller}, &data, tiling, sizeof(T));
    return data;
}

}  // namespace ascendstep::aicore

#define KERNEL_TASK_TYPE_DEFAULT(type) ::ascendstep::aicore::DeclareKernelType(type)
#define TILING_KEY_VAR ::ascendstep::aicore::TilingKey()
#define TILING_KEY_IS(key) (::ascendstep::aicore::TilingKeyIs(key))
#define KERNEL_TASK_TYPE(key, type) \
    if (TILING_KEY_VAR == (key)) KERNEL_TASK_TYPE_DEFAULT(type)
// These two speak to the build.
#define REGISTER_TILING_FOR_TILINGKEY(condition, T)
#define REGISTER_NONE_TILING

#define __tiling_data_ptr__
#define REGISTER_TILING_DEFAULT(T) using AscendstepTilingData [[maybe_unused]] = T

// Test programs written for CANN's CPU debugging bring their own versions of these two.
#ifndef GET_TILING_DATA_WITH_STRUCT
#define GET_TILING_DATA_WITH_STRUCT(T, name, tiling) \
    [[maybe_unused]] T name = ::ascendstep::aicore::TilingData<T>(tiling)
#endif
#ifndef GET_TILING_DATA
#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(AscendstepTilingData, name, tiling)
#endif

#define GET_TILING_DATA_MEMBER(T, member, name, tiling) \
    [[maybe_unused]] auto name = ::ascendstep::aicore::TilingData<T>(tiling).member
#define GET_TILING_DATA_PTR_WITH_STRUCT(T, name, tiling)        \
    T name##Copy = ::ascendstep::aicore::TilingData<T>(tiling); \
    [[maybe_unused]] T* name = &name##Copy

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

// CANN 9 names the chip so, and kernels written for it compile to nothing without.
#if defined(ASCENDC_CPU_DEBUG) && !defined(__NPU_ARCH__)
#define __NPU_ARCH__ 2201
#endif

// It is the name of a built-in type of CANN's compiler, and of GCC 13's own headers.
#ifdef ASCENDC_CPU_DEBUG
#define __bf16 bfloat16_t
#endif

// What ORIG_DTYPE_X and FORMAT_X are compared with in #if. They clash with ge::DataType, so only CPU debugging has
// them.
#ifdef ASCENDC_CPU_DEBUG
#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT16 6
#define DT_UINT16 7
#define DT_UINT32 8
#define DT_INT64 9
#define DT_UINT64 10
#define DT_DOUBLE 11
#define DT_BOOL 12
#define DT_COMPLEX64 16
#define DT_COMPLEX128 17
#define DT_BF16 27
#define DT_UNDEFINED 28
#define DT_INT4 29
#define DT_COMPLEX32 33
#define DT_HIFLOAT8 34
#define DT_FLOAT8_E5M2 35
#define DT_FLOAT8_E4M3FN 36
#define FORMAT_NCHW 0
#define FORMAT_NHWC 1
#define FORMAT_ND 2
#define FORMAT_NC1HWC0 3
#define FORMAT_FRACTAL_Z 4
#define FORMAT_NDHWC 27
#define FORMAT_FRACTAL_NZ 29
#define FORMAT_NCDHW 30
#define FORMAT_NDC1HWC0 32
#endif

namespace AscendC {

inline constexpr int32_t AIC = 1;
inline constexpr int32_t AIV = 2;

int64_t GetBlockIdx();
int64_t GetBlockNum();
int64_t GetSubBlockIdx();
int64_t GetTaskRation();
inline int64_t GetSubBlockNum() { return GetTaskRation(); }
GM_ADDR GetSysWorkSpacePtr();
GM_ADDR GetUserWorkspace(GM_ADDR workspace);
void InitSocState();
// It only counts its own calls. `ascendstep profile` models time.
int64_t GetSystemCycle();

// Every launch has its system workspace set already.
inline void SetSysWorkspace(GM_ADDR) {}
inline void SetSysWorkspaceForce(GM_ADDR) {}

}  // namespace AscendC

// In CANN this one is outside the namespace.
using AscendC::GetSysWorkSpacePtr;

inline constexpr int32_t g_coreType = AscendC::AIV;

// The compiler's own names. They count blocks, where GetBlockIdx counts vector cores.
inline int64_t get_block_idx() { return AscendC::GetBlockIdx() / AscendC::GetTaskRation(); }
inline int64_t get_block_num() { return AscendC::GetBlockNum(); }

namespace ascendstep::aicore {

template <int64_t (*read)()>
struct BuiltInVariable {
    operator int64_t() const { return read(); }
};

}  // namespace ascendstep::aicore

inline constexpr ascendstep::aicore::BuiltInVariable<get_block_idx> block_idx;
inline constexpr ascendstep::aicore::BuiltInVariable<get_block_num> block_num;
