// What the tests' small kernels run on.
#pragma once

#include <cstdlib>
#include <numeric>

#include "ascendstep/launch.h"
#include "check.h"
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kCount = 256;

template <typename T>
GlobalTensor<T> GlobalAt(void* address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(static_cast<T*>(address));
    return tensor;
}

// Two neighbouring allocations, of which x holds 0, 1, 2 and so on, and a workspace.
struct Memory {
    Memory() {
        std::iota(x, x + kCount, 0.0f);
        ascendstep::sim::RegisterGlobal(x, sizeof(x));
        ascendstep::sim::RegisterGlobal(y, sizeof(y));
    }
    ~Memory() {
        ascendstep::sim::UnregisterGlobal(x);
        ascendstep::sim::UnregisterGlobal(y);
    }

    alignas(512) float x[kCount];
    float y[kCount] = {};
    float workspace[kCount] = {};
};

// What a core starts with: three buffers of kCount floats that hold nothing, and views of global memory.
struct Bench {
    explicit Bench(Memory& memory)
        : x(GlobalAt<float>(memory.x)), y(GlobalAt<float>(memory.y)), workspace(GlobalAt<float>(memory.workspace)) {}

    template <typename T = float>
    LocalTensor<T> Buffer(uint32_t count = kCount) {
        TBuf<> buffer;
        pipe.InitBuffer(buffer, count * sizeof(T));
        return buffer.Get<T>();
    }

    template <typename T>
    LocalTensor<T> Holding(std::initializer_list<T> values) {
        const LocalTensor<T> tensor = Buffer<T>();
        uint32_t index = 0;
        for (const T value : values) tensor.SetValue(index++, value);
        PipeBarrier<PIPE_ALL>();
        return tensor;
    }

    // Leaves x in `a`, and every pipe idle.
    void Load() {
        DataCopy(a, x, kCount);
        PipeBarrier<PIPE_ALL>();
    }

    TPipe pipe;
    GlobalTensor<float> x, y, workspace;
    const LocalTensor<float> a = Buffer(), b = Buffer(), c = Buffer();
    const uint32_t core = GetBlockIdx();
};

template <HardEvent event>
void Sync() {
    const TEventID id = GetTPipePtr()->FetchEventID(event);
    SetFlag<event>(id);
    WaitFlag<event>(id);
}

template <typename T>
T ValueAt(const LocalTensor<T>& tensor, uint32_t index) {
    PipeBarrier<PIPE_ALL>();
    return tensor.GetValue(index);
}

struct Variable {
    Variable(const char* variable, const std::string& value) : name(variable) { setenv(name, value.c_str(), 1); }
    ~Variable() { unsetenv(name); }
    const char* name;
};

using BenchKernel = void (*)(Bench& k, bool faulty);

inline ascendstep::sim::Launch LaunchOf(BenchKernel kernel, bool faulty, uint32_t cores, Memory& memory) {
    ascendstep::sim::Launch launch;
    launch.kernelName = "test";
    launch.blockDim = cores;
    launch.workspace = reinterpret_cast<uint8_t*>(memory.workspace);
    launch.workspaceBytes = sizeof(memory.workspace);
    launch.kernel = [=, &memory] {
        Bench bench(memory);
        kernel(bench, faulty);
    };
    return launch;
}

// The report, which is empty if there is none.
inline std::string ReportOf(BenchKernel kernel, bool faulty, uint32_t cores = 1) {
    Memory memory;
    return ascendstep::sim::Run(LaunchOf(kernel, faulty, cores, memory)).value_or("");
}

inline void CheckTwins(BenchKernel kernel, uint32_t cores, const std::string& rule, const char* words) {
    const std::string report = ReportOf(kernel, true, cores);
    CHECK_CONTAINS(report, rule + " in kernel test, on core ");
    CHECK_CONTAINS(report, words);
    CHECK_CONTAINS(report, "\n  fix: ");
    CHECK_EQ(ReportOf(kernel, false, cores), "");
}

// One body is two kernels. With `faulty` it must break the rule, in those words; without, it must be clean.
#define TWINS_ON(cores, name, rule, words)                       \
    static void Kernel##name(Bench& k, bool faulty);             \
    TEST(name) { CheckTwins(Kernel##name, cores, rule, words); } \
    static void Kernel##name([[maybe_unused]] Bench& k, bool faulty)
#define TWINS(name, rule, words) TWINS_ON(1, name, rule, words)

// A kernel that must be clean. A CHECK that fails in it becomes its report.
#define CLEAN_ON(cores, name)                                          \
    static void Kernel##name(Bench& k, bool);                          \
    TEST(name) { CHECK_EQ(ReportOf(Kernel##name, false, cores), ""); } \
    static void Kernel##name([[maybe_unused]] Bench& k, bool)
#define CLEAN(name) CLEAN_ON(1, name)
