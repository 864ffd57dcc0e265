#pragma once

#include "elementwise/scalar_writer.h"
#include "generated/multi_norm_arguments.h"
#include "step/sum_of_squares.h"

#ifdef ASCENDSTEP_SIMD
#include "cpu/summation.h"
#else
#include "elementwise/summation.h"
#endif

namespace ascendstep {

template <typename T, bool SHRUNK>
struct Squares {
    __aicore__ inline Floats operator()(Tile& tile, const AscendC::LocalTensor<T>& values) const {
        const Floats squares = Widen(tile, values);
        if constexpr (!kIsFloat32<T>) VectorBarrier();
        if constexpr (SHRUNK) {
            AscendC::Muls(squares, squares, SumOfSquares::kShrink, tile.count);
            VectorBarrier();
        }
        AscendC::Mul(squares, squares, squares, tile.count);
        return squares;
    }
};

template <typename T, bool SHRUNK>
__aicore__ inline float SumOfMySquares(Summation& summation, GM_ADDR tensors, const ListSplit& split) {
    summation.Start();
    for (ListWalk walk(split, AscendC::GetBlockIdx()); walk.Next();) {
        summation.Add(Squares<T, SHRUNK>{}, walk.Part(), Read<T>(walk.TensorOf(tensors)));
    }
    return summation.Total();
}

__aicore__ inline void WriteSumOfSquares(ScalarWriter& writer, GM_ADDR sums, const SumOfSquares& value) {
    writer.Write(sums, value.plain);
    writer.Write(sums + sizeof(float), value.shrunk);
}

// In the order of the cores. Atomic additions would come in any order, and round differently from run to run.
__aicore__ inline SumOfSquares AddShares(SumOfSquares total, GM_ADDR shares) {
    for (int64_t core = 0; core < AscendC::GetBlockNum(); ++core) {
        const SumOfSquares share = ReadSumOfSquares(shares + core * sizeof(SumOfSquares));
        total.plain += share.plain;
        total.shrunk += share.shrunk;
    }
    return total.IsPlain() ? total : SumOfSquares{0.0f, total.AllShrunk()};
}

template <typename T>
__aicore__ inline void MultiNorm(const MultiNormArguments& arguments, const MultiNormTiling& tiling) {
    AscendC::TPipe pipe;
    Summation summation(pipe, tiling.split.work);
    ScalarWriter writer(pipe);

    SumOfSquares mine{SumOfMySquares<T, false>(summation, arguments.tensors, tiling.split), 0.0f};
    // Only a second look tells huge values from infinite ones. An ordinary step reads its gradients once.
    if (!mine.IsPlain()) mine = {0.0f, SumOfMySquares<T, true>(summation, arguments.tensors, tiling.split)};
    GM_ADDR shares = arguments.workspace;
    WriteSumOfSquares(writer, shares + AscendC::GetBlockIdx() * sizeof(SumOfSquares), mine);

    AscendC::SyncAll();
    if (AscendC::GetBlockIdx() != 0) return;
    const SumOfSquares before = tiling.accumulate != 0 ? ReadSumOfSquares(arguments.sums.in) : SumOfSquares{0.0f, 0.0f};
    WriteSumOfSquares(writer, arguments.sums.out, AddShares(before, shares));
}

}  // namespace ascendstep
