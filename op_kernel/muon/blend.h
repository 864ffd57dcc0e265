// The weighted sum of a momentum and a gradient, which both of Muon's stages take.
#pragma once

#include "../elementwise/tile.h"

namespace ascendstep {

struct Blend {
    // The sum replaces the momentum. A 16-bit gradient takes one scratch vector.
    template <typename G>
    __aicore__ inline void operator()(Tile& tile, const AscendC::LocalTensor<G>& grad, const Floats& momentum) const {
        const Floats wide = Widen(tile, grad);
        AscendC::Muls(momentum, momentum, momentumFactor, tile.count);
        VectorBarrier();
        AscendC::Axpy(momentum, wide, gradFactor, tile.count);
    }

    float gradFactor;
    float momentumFactor;
};

}  // namespace ascendstep
