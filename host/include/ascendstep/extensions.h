// What the simulator's runtime offers beyond CANN's. Plain C.
#pragma once

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

// Gives a device of this SoC, making one if need be. aclrtGetDeviceCount does not count those made here.
ACL_FUNC_VISIBILITY aclError ascendstepSimGetDevice(const char* socName, int32_t* deviceId);

// How many allocations, descriptors, executors, streams and events exist.
ACL_FUNC_VISIBILITY uint64_t ascendstepLiveObjects(void);

// How many kernels phase two has enqueued.
ACL_FUNC_VISIBILITY uint64_t ascendstepLaunchCount(void);

// How many executors phase one has made.
ACL_FUNC_VISIBILITY uint64_t ascendstepPlanCount(void);

// The most bytes of arguments that CANN would have passed to one launch, since the last call of this function.
ACL_FUNC_VISIBILITY uint64_t ascendstepTakeLargestArguments(void);

// The block count that phase one chose for `executor`, and its tiling data, as far as `capacity` bytes.
ACL_FUNC_VISIBILITY aclError ascendstepGetTiling(aclOpExecutor* executor, uint32_t* blockDim, void* data,
                                                 size_t capacity);

// Loads the host code that `ascendstep build` put in `folder`, and describes its operators in JSON. The text lasts
// until the thread's next call. Each of their kernels is brought up to date when it is next used.
ACL_FUNC_VISIBILITY aclError ascendstepOpenProject(const char* folder, const char** description);

#ifdef __cplusplus
}
#endif
