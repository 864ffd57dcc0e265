// What the templates of the Matmul API hand to the simulated core.
#pragma once

#include "ascendstep/ascendc/base.h"
#include "kernel_tiling/kernel_tiling.h"

namespace ascendstep::aicore {

struct MatmulOperand {
    Type type;
    bool mayTranspose = false;
    bool isTransposed = false;
    Global place{};
};

// The settings that wait in the vector core until the next product takes them along.
enum MatmulSetting : uint8_t { kSetsA = 1, kSetsB = 2, kSetsBias = 4, kSetsShape = 8 };

struct MatmulObject {
    MatmulOperand a, b, c, bias;
    bool allowsLongRows;
    bool isMdl;

    bool isRegistered = false;
    bool hasTiling = false;
    TCubeTiling tiling{};
    int32_t orgM = 0, orgN = 0, orgKa = 0, orgKb = 0, orgKc = 0;
    int32_t m = 0, n = 0, k = 0;
    bool usesHf32 = false;
    bool roundsTiesAway = false;

    uint8_t pending = 0;
    // Settings that another message wiped before a product used them.
    uint8_t lost = 0;
    Site lostTo{};

    void Set(MatmulSetting setting) {
        pending |= setting;
        lost &= ~setting;
    }
};

// A vector core's link to its block's matrix core.
void ConnectToMatrixCore(const Site& site, const void* workspace);
void DisconnectFromMatrixCore(const Site& site) noexcept;

void CheckMatmulTiling(const Site& site, const MatmulObject& object);
// Any message but a product.
void SendSettings(const Site& site, MatmulObject& object);
// `atomic` is IterateAll's enAtomic.
void SendProduct(const Site& site, MatmulObject& object, uint8_t atomic);

}  // namespace ascendstep::aicore
