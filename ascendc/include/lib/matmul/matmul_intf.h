// Matmul, as a vector core sees it: a client that sends requests to its block's matrix core.
#pragma once

#include "ascendstep/ascendc/product.h"
#include "kernel_operator.h"

// Those that the simulator has.
enum class CubeFormat { ND };
enum class LayoutMode { NONE };

struct MatmulConfig {
    bool doMultiDataLoad;
    bool intrinsicsCheck;
};

constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false) { return {false, intrinsicsLimit}; }
constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false) { return {true, intrinsicsLimit}; }

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig();
inline constexpr MatmulConfig CFG_MDL = GetMDLConfig();

namespace ascendstep::aicore {
class MatmulClient;
}

namespace AscendC {

template <TPosition POSITION, CubeFormat FORMAT, typename TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE>
struct MatmulType {
    using T = TYPE;
    static constexpr TPosition pos = POSITION;
    static constexpr CubeFormat format = FORMAT;
    static constexpr bool isTrans = ISTRANS;
    static constexpr LayoutMode layout = LAYOUT;
};

template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM>
class Matmul {
    using Input = typename A::T;
    using Output = typename C::T;

    static_assert(aicore::Types<half, bfloat16_t, float>::kHas<Input>,
                  "The simulator has Matmul only for half, bfloat16_t and float");
    static_assert(std::is_same_v<Input, typename B::T>, "Atlas A2 has Matmul only for A and B of one type");
    static_assert(aicore::Types<Input, float>::template kHas<Output>,
                  "Atlas A2 has Matmul only with a C of float, or of the type of A and B");
    static_assert(A::pos == TPosition::GM && B::pos == TPosition::GM && C::pos == TPosition::GM &&
                      Bias::pos == TPosition::GM,
                  "The simulator has Matmul only for operands in global memory");

public:
    void Init(const TCubeTiling* tiling, TPipe* = nullptr, ASCENDSTEP_CALLER) {
        aicore::SendSettings({"Init", caller}, object_);
        Adopt({"Init", caller}, *tiling);
    }

    void SetOrgShape(int orgM, int orgN, int orgK, ASCENDSTEP_CALLER) {
        SetOrgShape(orgM, orgN, orgK, orgK, orgN, caller);
    }

    void SetOrgShape(int orgM, int orgN, int orgKa, int orgKb, int orgKc = 0, ASCENDSTEP_CALLER) {
        aicore::SendSettings({"SetOrgShape", caller}, object_);
        KeepOrgShape(orgM, orgN, orgKa, orgKb, orgKc);
    }

    void SetSingleShape(int singleM, int singleN, int singleK) { SetTail(singleM, singleN, singleK); }

    void SetTail(int tailM = -1, int tailN = -1, int tailK = -1) {
        if (tailM != -1) object_.m = tailM;
        if (tailN != -1) object_.n = tailN;
        if (tailK != -1) object_.k = tailK;
        object_.Set(aicore::kSetsShape);
    }

    void SetTensorA(const GlobalTensor<Input>& gm, bool isTransposeA = false) {
        object_.a.place = PlaceOf(gm);
        object_.a.isTransposed = isTransposeA;
        object_.Set(aicore::kSetsA);
    }

    void SetTensorB(const GlobalTensor<Input>& gm, bool isTransposeB = false) {
        object_.b.place = PlaceOf(gm);
        object_.b.isTransposed = isTransposeB;
        object_.Set(aicore::kSetsB);
    }

    // It holds for the next product only.
    void SetBias(const GlobalTensor<typename Bias::T>& gm) {
        static_assert(std::is_same_v<typename Bias::T, float> ||
                          (std::is_same_v<typename Bias::T, half> && std::is_same_v<Input, half>),
                      "Atlas A2 has Matmul only with a bias of float, or of half if A and B are half");
        object_.bias.place = PlaceOf(gm);
        object_.Set(aicore::kSetsBias);
    }

    void DisableBias() {
        object_.pending &= ~aicore::kSetsBias;
        object_.lost &= ~aicore::kSetsBias;
    }
    void ClearBias() { DisableBias(); }

    void SetHF32(bool enableHF32 = false, int32_t transMode = 0, ASCENDSTEP_CALLER) {
        aicore::SendSettings({"SetHF32", caller}, object_);
        object_.usesHf32 = enableHF32;
        object_.roundsTiesAway = transMode == 1;
    }

    // enAtomic is 0 to store, 1 to add, 2 for the maximum and 3 for the minimum.
    template <bool sync = true>
    void IterateAll(const GlobalTensor<Output>& gm, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                    ASCENDSTEP_CALLER) {
        static_assert(sync, "The simulator has only the synchronous IterateAll");
        if (enSequentialWrite) aicore::FailAssertion(caller, "!enSequentialWrite, which the simulator needs,");
        object_.c.place = PlaceOf(gm);
        aicore::SendProduct({"IterateAll", caller}, object_, enAtomic);
    }

    // Only older chips need one.
    void SetLocalWorkspace(const LocalTensor<uint8_t>&) {}

    void End(ASCENDSTEP_CALLER) { aicore::SendSettings({"End", caller}, object_); }

private:
    friend class aicore::MatmulClient;

    void Adopt(const aicore::Site& site, const TCubeTiling& tiling) {
        object_.tiling = tiling;
        object_.hasTiling = true;
        aicore::CheckMatmulTiling(site, object_);
        KeepOrgShape(tiling.M, tiling.N, tiling.Ka, tiling.Kb, tiling.N);
        object_.m = tiling.singleCoreM;
        object_.n = tiling.singleCoreN;
        object_.k = tiling.singleCoreK;
    }

    void KeepOrgShape(int orgM, int orgN, int orgKa, int orgKb, int orgKc) {
        object_.orgM = orgM;
        object_.orgN = orgN;
        object_.orgKa = orgKa;
        object_.orgKb = orgKb;
        object_.orgKc = orgKc;
    }

    aicore::MatmulObject object_{{aicore::kTypeOf<Input>, A::isTrans},
                                 {aicore::kTypeOf<Input>, B::isTrans},
                                 {aicore::kTypeOf<Output>},
                                 {aicore::kTypeOf<typename Bias::T>},
                                 config.intrinsicsCheck,
                                 config.doMultiDataLoad};
};

}  // namespace AscendC

namespace matmul = AscendC;

namespace ascendstep::aicore {

// What REGIST_MATMUL_OBJ declares. The matrix core serves this vector core for as long as it lives.
class MatmulClient {
public:
    MatmulClient(AscendC::TPipe*, const void* workspace, ASCENDSTEP_CALLER) : site_{"REGIST_MATMUL_OBJ", caller} {
        ConnectToMatrixCore(site_, workspace);
    }
    MatmulClient(const MatmulClient&) = delete;
    ~MatmulClient() { DisconnectFromMatrixCore(site_); }

    template <typename Object>
    void Register(Object& matmul) {
        matmul.object_.isRegistered = true;
    }

    template <typename Object, typename... Rest>
    void Register(Object& matmul, const TCubeTiling* tiling, Rest&&... rest) {
        static_assert(sizeof...(rest) <= 6, "Atlas A2 has at most 4 Matmul objects in a kernel");
        Register(matmul);
        if (tiling) matmul.Adopt(site_, *tiling);
        if constexpr (sizeof...(rest) > 0) Register(rest...);
    }

private:
    Site site_;
};

}  // namespace ascendstep::aicore

#ifdef ASCENDC_CUBE_ONLY
#error "The simulator runs a kernel's body on vector cores: it has no ASCENDC_CUBE_ONLY"
#endif

// On the matrix core the macro ends in a bare `return`, so it compiles only in a function that returns nothing.
#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                                 \
    if (false) return;                                                          \
    ::ascendstep::aicore::MatmulClient ascendstepMatmulClient(pipe, workspace); \
    ascendstepMatmulClient.Register(__VA_ARGS__)
