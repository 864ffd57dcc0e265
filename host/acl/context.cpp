#include "acl/context.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <utility>

#include "acl/acl.h"
#include "acl/socs.h"
#include "aclnn/aclnn_base.h"
#include "ascendstep/extensions.h"
#include "backends/backend.h"

namespace ascendstep {
namespace {

// aclrtSetDevice and aclrtResetDevice count the users of a device's default context.
struct DefaultContext {
    aclrtContext handle = nullptr;
    int64_t users = 0;
};

constexpr int32_t kNoDevice = -1;

struct Runtime {
    std::atomic<bool> initialized{false};
    // A thread without a context gets this device's. From CANN 8.3 on, torch_npu relies on that.
    std::atomic<int32_t> defaultDevice{kNoDevice};
    Handles<Context, false> contexts;
    Handles<Stream> streams;
    std::map<int32_t, DefaultContext> defaults;
};

thread_local aclrtContext current = nullptr;

Runtime& TheRuntime() { return Global<Runtime>(); }

aclrtContext CreateContext(int32_t device) {
    backend::Platform(device);
    const auto context = std::make_shared<Context>(Context{device, nullptr});
    aclrtContext handle = TheRuntime().contexts.Add(context);
    context->defaultStream = std::make_shared<Stream>(handle, device);
    return handle;
}

void SetDevice(int32_t device) {
    const auto lock = LockWork();
    DefaultContext& context = TheRuntime().defaults[device];
    if (context.users == 0) context.handle = CreateContext(device);
    ++context.users;
    current = context.handle;
}

// Of aclInit's JSON file, only {"defaultDevice": {"default_device": "0"}} matters here.
int32_t DefaultDeviceIn(const char* configPath) {
    std::ifstream file(configPath ? configPath : "");
    for (std::string text; std::getline(file, text, '"');) {
        if (text != "default_device") continue;
        int32_t device = kNoDevice;
        if (std::getline(file, text, '"') && file >> device) return device;
        Fail(ACL_ERROR_INVALID_PARAM, "default_device in ", configPath, " must be a number in quotes");
    }
    return kNoDevice;
}

std::vector<std::shared_ptr<Stream>> StreamsOf(const Context& context) {
    std::vector<std::shared_ptr<Stream>> streams{context.defaultStream};
    for (const auto& [handle, stream] : Streams().All()) {
        if (stream->context == context.defaultStream->context) streams.push_back(stream);
    }
    return streams;
}

void Synchronize(const Context& context) {
    auto streams = StreamsOf(context);
    const auto lock = Stream::PauseAll();
    // The chip may run streams in any order. The newest first is the order that a missing wait does not survive.
    std::sort(streams.begin(), streams.end(), [](auto& a, auto& b) { return a->LastUse() > b->LastUse(); });
    for (const auto& stream : streams) stream->RunUntil();
    for (const auto& stream : streams) stream->Synchronize();
}

void DestroyContext(aclrtContext handle) {
    const auto context = TheRuntime().contexts.Remove(handle);
    if (!context) Fail(ACL_ERROR_RT_CONTEXT_NULL, "the context does not exist");
    for (const auto& stream : StreamsOf(*context)) stream->RunUntil();
    for (const auto& [streamHandle, stream] : Streams().All()) {
        if (stream->context == handle) Streams().Remove(streamHandle);
    }
}

}  // namespace

std::shared_ptr<Context> CurrentContext() {
    if (auto context = TheRuntime().contexts.Find(current)) return context;
    const int32_t device = TheRuntime().defaultDevice;
    if (device == kNoDevice)
        Fail(ACL_ERROR_RT_CONTEXT_NULL, "this thread has no context; call aclrtSetDevice in it first");
    SetDevice(device);
    return TheRuntime().contexts.Find(current);
}

Handles<Stream>& Streams() { return TheRuntime().streams; }

std::shared_ptr<Stream> FindStream(aclrtStream handle) {
    const auto context = CurrentContext();
    auto stream = handle ? Streams().Find(handle) : context->defaultStream;
    if (!stream) Fail(ACL_ERROR_RT_STREAM_CONTEXT, "the stream does not exist, or was destroyed");
    return stream;
}

std::shared_ptr<Stream> StreamForWork(aclrtStream handle) {
    auto stream = FindStream(handle);
    if (stream->context != current) {
        Fail(ACL_ERROR_RT_STREAM_CONTEXT, "the stream is not in this thread's context; it is on device ",
             stream->device);
    }
    return stream;
}

}  // namespace ascendstep

using namespace ascendstep;

aclError aclInit(const char* configPath) {
    return Guard(__func__, [&] {
        backend::DeviceCount();
        const int32_t device = DefaultDeviceIn(configPath);
        if (TheRuntime().initialized.exchange(true)) Fail(ACL_ERROR_REPEAT_INITIALIZE, "ACL is already initialised");
        TheRuntime().defaultDevice = device;
    });
}

aclError aclFinalize() {
    return Guard(__func__, [] {
        if (!TheRuntime().initialized.exchange(false)) Fail(ACL_ERROR_REPEAT_FINALIZE, "ACL is not initialised");
        TheRuntime().defaultDevice = kNoDevice;
    });
}

// Operators register themselves when the library loads, so there is nothing to set up.
aclnnStatus aclnnInit(const char*) { return OK; }

aclnnStatus aclnnFinalize() { return OK; }

const char* aclGetRecentErrMsg() { return ascendstepGetRecentErrMsg(); }

const char* aclrtGetSocName() {
    const char* name = nullptr;
    Guard(__func__, [&] {
        const auto context = TheRuntime().contexts.Find(current);
        name = backend::Platform(context ? context->device : 0).Name();
    });
    return name;
}

aclError aclGetDeviceCapability(uint32_t deviceId, aclDeviceInfo deviceInfo, int64_t* value) {
    return Guard(__func__, [&] {
        fe::PlatFormInfos platform = backend::Platform(static_cast<int32_t>(deviceId));
        uint64_t l2Bytes = 0;
        platform_ascendc::PlatformAscendC(&platform).GetCoreMemSize(platform_ascendc::CoreMemType::L2, l2Bytes);
        const uint64_t values[] = {platform.matrixCores, platform.vectorCores, l2Bytes};
        if (static_cast<size_t>(deviceInfo) >= std::size(values)) {
            Fail(ACL_ERROR_INVALID_PARAM, "deviceInfo ", deviceInfo, " is unknown");
        }
        Required(value, "value") = static_cast<int64_t>(values[deviceInfo]);
    });
}

aclError aclrtGetDeviceCount(uint32_t* count) {
    return Guard(__func__, [&] { Required(count, "count") = backend::DeviceCount(); });
}

aclError ascendstepSimGetDevice(const char* socName, int32_t* deviceId) {
    return Guard(__func__, [&] {
        Required(socName, "socName");
        int32_t& result = Required(deviceId, "deviceId");
        result = backend::DeviceOfSoc(SocNamed(socName));
    });
}

aclError aclrtSetDevice(int32_t deviceId) {
    return Guard(__func__, [&] { SetDevice(deviceId); });
}

aclError aclrtResetDevice(int32_t deviceId) {
    return Guard(__func__, [&] {
        backend::Platform(deviceId);
        const auto lock = LockWork();
        DefaultContext& context = TheRuntime().defaults[deviceId];
        if (context.users == 0) Fail(ACL_ERROR_RT_CONTEXT_NULL, "device ", deviceId, " was not set");
        if (--context.users == 0) DestroyContext(std::exchange(context.handle, nullptr));
    });
}

aclError aclrtGetDevice(int32_t* deviceId) {
    return Guard(__func__, [&] { Required(deviceId, "deviceId") = CurrentContext()->device; });
}

aclError aclrtGetRunMode(aclrtRunMode* runMode) {
    return Guard(__func__, [&] { Required(runMode, "runMode") = ACL_HOST; });
}

aclError aclrtSynchronizeDevice() {
    return Guard(__func__, [] { Synchronize(*CurrentContext()); });
}

aclError aclrtSynchronizeDeviceWithTimeout(int32_t) { return aclrtSynchronizeDevice(); }

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId) {
    return Guard(__func__, [&] {
        aclrtContext& result = Required(context, "context");
        result = current = CreateContext(deviceId);
    });
}

aclError aclrtDestroyContext(aclrtContext context) {
    return Guard(__func__, [&] {
        const auto lock = LockWork();
        for (const auto& [device, fallback] : TheRuntime().defaults) {
            if (fallback.users > 0 && fallback.handle == context) {
                Fail(ACL_ERROR_RT_PARAM_INVALID, "only aclrtResetDevice ends a device's default context");
            }
        }
        DestroyContext(context);
    });
}

aclError aclrtSetCurrentContext(aclrtContext context) {
    return Guard(__func__, [&] {
        if (!TheRuntime().contexts.Find(context)) Fail(ACL_ERROR_RT_CONTEXT_NULL, "the context does not exist");
        current = context;
    });
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
    return Guard(__func__, [&] {
        CurrentContext();
        Required(context, "context") = current;
    });
}
