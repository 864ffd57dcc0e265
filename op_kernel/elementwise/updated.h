// An argument that is updated in place reaches a kernel twice: as an input and as an output, at one address.
#pragma once

#include "core_range.h"
#include "streams.h"

namespace ascendstep {

struct UpdatedTensor {
    template <typename T>
    __aicore__ inline TileStream<T, true, true> As() const {
        return Update<T>(in, out);
    }

    GM_ADDR in;
    GM_ADDR out;
};

struct UpdatedList {
    // Returns the stream of the tensor that `walk` is at.
    template <typename T = float>
    __aicore__ inline TileStream<T, true, true> At(const ListWalk& walk) const {
        return Update<T>(walk.TensorOf(in), walk.TensorOf(out));
    }

    GM_ADDR in;
    GM_ADDR out;
};

}  // namespace ascendstep
