// The part of CANN's C ABI that Python calls, for cffi. The build generates the operators' pairs.
typedef int aclError;
typedef int32_t aclnnStatus;
typedef void* aclrtContext;
typedef void* aclrtStream;
typedef void* aclrtEvent;
typedef enum { ACL_DT_UNDEFINED = -1 } aclDataType;
typedef enum { ACL_FORMAT_UNDEFINED = -1, ACL_FORMAT_ND = 2 } aclFormat;
typedef struct aclOpExecutor aclOpExecutor;
typedef struct aclTensor aclTensor;
typedef struct aclTensorList aclTensorList;
typedef struct aclIntArray aclIntArray;
typedef struct aclFloatArray aclFloatArray;
typedef struct aclBoolArray aclBoolArray;
typedef struct aclScalar aclScalar;
typedef struct aclScalarList aclScalarList;

aclError aclInit(const char* configPath);
const char* aclGetRecentErrMsg(void);
const char* aclrtGetSocName(void);
aclError aclrtGetDeviceCount(uint32_t* count);
aclError aclrtSetDevice(int32_t deviceId);
aclError aclrtGetCurrentContext(aclrtContext* context);
aclError aclrtSetCurrentContext(aclrtContext context);

aclError aclrtMalloc(void** devPtr, size_t size, int policy);
aclError aclrtFree(void* devPtr);
aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, int kind);

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, int kind, aclrtStream stream);
aclError aclrtCreateStream(aclrtStream* stream);
aclError aclrtDestroyStream(aclrtStream stream);
aclError aclrtSynchronizeStream(aclrtStream stream);
aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event);
aclError aclrtCreateEvent(aclrtEvent* event);
aclError aclrtDestroyEvent(aclrtEvent event);
aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream);
aclError aclrtSynchronizeEvent(aclrtEvent event);

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType, const int64_t* stride,
                           int64_t offset, aclFormat format, const int64_t* storageDims, uint64_t storageDimsNum,
                           void* tensorData);
aclTensorList* aclCreateTensorList(const aclTensor* const* value, uint64_t size);
aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size);
aclFloatArray* aclCreateFloatArray(const float* value, uint64_t size);
aclBoolArray* aclCreateBoolArray(const bool* value, uint64_t size);
aclScalar* aclCreateScalar(void* value, aclDataType dataType);
aclScalarList* aclCreateScalarList(const aclScalar* const* value, uint64_t size);
aclnnStatus aclDestroyTensor(const aclTensor* tensor);
aclnnStatus aclDestroyTensorList(const aclTensorList* array);
aclnnStatus aclDestroyIntArray(const aclIntArray* array);
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array);
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array);
aclnnStatus aclDestroyScalar(const aclScalar* scalar);
aclnnStatus aclDestroyScalarList(const aclScalarList* array);
aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor);
aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor);

// Ours, not CANN's.
const char* ascendstepGetRecentErrMsg(void);
void ascendstepSetBlasPath(const char* path);
const char* ascendstepCpuInstructionSet(void);
void ascendstepPrefetch(const uintptr_t* addresses, size_t count);
aclError ascendstepSimGetDevice(const char* socName, int32_t* deviceId);
aclError ascendstepGetTiling(aclOpExecutor* executor, uint32_t* blockDim, void* data, size_t capacity);
uint64_t ascendstepLiveObjects(void);
uint64_t ascendstepLaunchCount(void);
uint64_t ascendstepPlanCount(void);
uint64_t ascendstepTakeLargestArguments(void);

// From op_api/rebinding.h.
typedef struct {
    uint64_t slot;
    int64_t begin;
    int64_t end;
    uint32_t alignment;
    uint32_t twin;
} AscendstepExtent;
typedef struct {
    uint64_t slot;
    uint64_t address;
    void* descriptor;
    uint32_t index;
    int32_t item;
    uint32_t isOutput;
} AscendstepBinding;
bool ascendstepCheckAddresses(const AscendstepExtent* inputs, size_t inputCount, AscendstepExtent* outputs,
                              size_t outputCount, const uint64_t* addresses);
aclnnStatus ascendstepRebind(aclOpExecutor* executor, AscendstepBinding* bindings, size_t count,
                             const uint64_t* addresses);
aclError ascendstepOpenProject(const char* folder, const char** description);
