// Entry points that only frameworks call. No header declares them, so that no new code comes to rely on them.
#include <atomic>

#include "acl/acl.h"
#include "acl/failure.h"
#include "aclnn/operator.h"

using namespace ascendstep;

namespace {

// aclCANNPackageVersion.
struct PackageVersion {
    char version[128];
    char majorVersion[64];
    char minorVersion[64];
    char releaseVersion[64];
    char patchVersion[64];
    char reserved[128];
};

constexpr int kOverflowToInfinity = 1;

// By aclSysParamOpt. They ask for repeatable results, which ours always are, or for debugging aids.
std::atomic<int64_t> systemOptions[3];

std::atomic<int64_t>& SystemOption(unsigned option) {
    if (option >= std::size(systemOptions)) Fail(ACL_ERROR_INVALID_PARAM, "option ", option, " is unknown");
    return systemOptions[option];
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

aclError ascendstepRefuse(const char* function) {
    return Guard(function,
                 [] { Fail(ACL_ERROR_API_NOT_SUPPORT, "the ascendstep simulator does not model this call"); });
}

// A line of "<type> <count>" for each operator. The text lasts until this thread's next call.
const char* ascendstepLaunchCounts() {
    thread_local std::string text;
    text.clear();
    for (const auto& [type, count] : LaunchCounts()) text += Text(type, " ", count, "\n");
    return text.c_str();
}

// The oldest release that goes with a supported torch_npu, which chooses some of its behaviour by this.
aclError aclsysGetCANNVersion(int, PackageVersion* version) {
    return Guard(__func__, [&] { Required(version, "version") = {"8.3.RC1", "8", "3", "RC1", "", ""}; });
}

aclError aclrtSetDeviceSatMode(int mode) {
    return Guard(__func__, [&] {
        if (mode != kOverflowToInfinity) Fail(ACL_ERROR_API_NOT_SUPPORT, "the simulator overflows only to infinity");
    });
}

aclError aclrtGetSysParamOpt(unsigned option, int64_t* value) {
    return Guard(__func__, [&] { Required(value, "value") = SystemOption(option); });
}

aclError aclrtSetSysParamOpt(unsigned option, int64_t value) {
    return Guard(__func__, [&] { SystemOption(option) = value; });
}

aclError aclrtCtxSetSysParamOpt(unsigned option, int64_t value) { return aclrtSetSysParamOpt(option, value); }

// Copies between devices work, but a kernel reaches only the memory of its own.
aclError aclrtDeviceCanAccessPeer(int32_t* canAccessPeer, int32_t, int32_t) {
    return Guard(__func__, [&] { Required(canAccessPeer, "canAccessPeer") = 0; });
}

// torch_npu only warns about this status, where others raise. Here that is right: it turns expandable_segments off.
aclError aclrtReserveMemAddress(void**, size_t, size_t, void*, uint64_t) {
    return Guard(__func__, [] { Fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "the simulator has no virtual memory"); });
}

// These set up a watchdog, a compiler, collectives and a log. The simulator has none, so no result depends on them.
aclError aclrtSetOpExecuteTimeOut(uint32_t) { return ACL_SUCCESS; }
aclError aclSetCompileopt(int, const char*) { return ACL_SUCCESS; }
int HcclSetConfig(int, int32_t) { return ACL_SUCCESS; }
void aclAppLog(int, const char*, const char*, uint32_t, const char*, ...) {}
}
#pragma GCC visibility pop
