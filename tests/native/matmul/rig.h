// What the tests' Matmul kernels run on.
#pragma once

#include <memory>
#include <vector>

#include "ascendstep/launch.h"
#include "check.h"
#include "lib/matmul_intf.h"
#include "tiling/tiling_api.h"

using namespace AscendC;

template <typename T, bool mayTranspose = false>
using InMemory = MatmulType<TPosition::GM, CubeFormat::ND, T, mayTranspose>;

// A global allocation of small whole numbers, whose products and sums are exact in every type.
template <typename T = float>
struct Numbers : std::vector<T> {
    explicit Numbers(size_t count, uint32_t seed = 1) : std::vector<T>(count) {
        for (T& value : *this) value = static_cast<int>((seed = seed * 1664525 + 1013904223) >> 30) - 1;
        ascendstep::sim::RegisterGlobal(this->data(), count * sizeof(T));
    }
    Numbers(const Numbers&) = delete;
    ~Numbers() { ascendstep::sim::UnregisterGlobal(this->data()); }

    GlobalTensor<T> Tensor() {
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(this->data());
        return tensor;
    }
};

template <typename Tiler = matmul_tiling::MatmulApiTiling>
Tiler TilerFor(int m, int n, int k, matmul_tiling::DataType input = matmul_tiling::DataType::DT_FLOAT) {
    Tiler tiler;
    tiler.SetAType(matmul_tiling::TPosition::GM, matmul_tiling::CubeFormat::ND, input);
    tiler.SetBType(matmul_tiling::TPosition::GM, matmul_tiling::CubeFormat::ND, input);
    tiler.SetShape(m, n, k);
    tiler.SetOrgShape(m, n, k);
    return tiler;
}

inline TCubeTiling TilingOf(matmul_tiling::MatmulApiTilingBase&& tiler) {
    TCubeTiling tiling;
    CHECK_EQ(tiler.GetTiling(tiling), 0);
    return tiling;
}

inline constexpr uint64_t kUserWorkspaceBytes = 4096;

// The report, which is empty if there is none.
inline std::string Launch(std::function<void()> kernel, uint32_t blocks = 1,
                          uint64_t workspaceBytes = ascendstep::kSystemWorkspaceBytes + kUserWorkspaceBytes) {
    static const auto workspace = std::make_unique<uint8_t[]>(ascendstep::kSystemWorkspaceBytes + kUserWorkspaceBytes);
    ascendstep::sim::Launch launch;
    launch.kernelName = "test";
    launch.blockDim = blocks;
    launch.workspace = workspace.get();
    launch.workspaceBytes = workspaceBytes;
    launch.kernel = std::move(kernel);
    return ascendstep::sim::Run(launch).value_or("");
}
