// Keeps a float32 master in step with a 16-bit weight that somebody else may have written.
#pragma once

#include "tile.h"

namespace ascendstep {

// Wherever the master no longer rounds to the weight, it becomes the weight. What `weight` holds afterwards is garbage.
// Takes three scratch vectors, which are free again on return, since the tile comes by value.
template <typename T>
__aicore__ inline void TakeChangedWeights(Tile tile, const AscendC::LocalTensor<T>& weight, const Floats& master) {
    const Floats found = Widen(tile, weight);
    VectorBarrier();
    Narrow(tile, weight, master);
    VectorBarrier();
    const Floats expected = Widen(tile, weight);
    VectorBarrier();
    // Compare drops whatever does not fill a 256 B unit. Select ignores the bits of the padding.
    constexpr uint32_t kFloatsPerUnit = 64;
    const AscendC::LocalTensor<uint8_t> unchanged = tile.Scratch<uint8_t>();
    AscendC::Compare(unchanged, found, expected, AscendC::CMPMODE::EQ, RoundUp(tile.count, kFloatsPerUnit));
    VectorBarrier();
    AscendC::Select(master, unchanged, master, found, AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE, tile.count);
    VectorBarrier();
}

}  // namespace ascendstep
