#include "elementwise/scalar_writer.h"
#include "kernel_operator.h"
#include "step/sum_of_squares.h"
#include "tiling/multi_norm_tiling.h"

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
__aicore__ inline void MultiNorm(GM_ADDR tensors, GM_ADDR sums, GM_ADDR sumsOut, GM_ADDR shares,
                                 const AscendstepMultiNormTiling& tiling) {
    AscendC::TPipe pipe;
    Summation summation(pipe, tiling.split.work);
    ScalarWriter writer(pipe);

    SumOfSquares mine{SumOfMySquares<T, false>(summation, tensors, tiling.split), 0.0f};
    // Only a second look tells huge values from infinite ones. An ordinary step reads its gradients once.
    if (!mine.IsPlain()) mine = {0.0f, SumOfMySquares<T, true>(summation, tensors, tiling.split)};
    WriteSumOfSquares(writer, shares + AscendC::GetBlockIdx() * sizeof(SumOfSquares), mine);

    AscendC::SyncAll();
    if (AscendC::GetBlockIdx() != 0) return;
    const SumOfSquares before = tiling.accumulate != 0 ? ReadSumOfSquares(sums) : SumOfSquares{0.0f, 0.0f};
    WriteSumOfSquares(writer, sumsOut, AddShares(before, shares));
}

}  // namespace ascendstep

extern "C" __global__ __aicore__ void ascendstep_multi_norm(GM_ADDR tensors, GM_ADDR sums, GM_ADDR sumsOut,
                                                            GM_ADDR workspace, GM_ADDR tiling) {
    // SyncAll needs a mixed kernel, even with no work for the matrix cores.
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
    REGISTER_TILING_DEFAULT(AscendstepMultiNormTiling);
    GET_TILING_DATA(tilingData, tiling);
    if (TILING_KEY_IS(0)) {
        ascendstep::MultiNorm<float>(tensors, sums, sumsOut, workspace, tilingData);
    } else if (TILING_KEY_IS(1)) {
        ascendstep::MultiNorm<half>(tensors, sums, sumsOut, workspace, tilingData);
    } else if (TILING_KEY_IS(2)) {
        ascendstep::MultiNorm<bfloat16_t>(tensors, sums, sumsOut, workspace, tilingData);
    }
}
