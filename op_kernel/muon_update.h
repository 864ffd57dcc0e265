#pragma once

#include "elementwise/master_weight.h"
#include "elementwise/summation.h"
#include "generated/muon_update_arguments.h"
#include "muon/blend.h"
#include "muon/newton_schulz.h"
#include "step/step_controls.h"

namespace ascendstep {

using MatrixUnit = MatrixUnitOf<half>;

struct SquaresOfBlend {
    template <typename Grads>
    __aicore__ inline Floats operator()(Tile& tile, const Grads& grad, const Floats& momentum) const {
        blend(tile, grad, momentum);
        VectorBarrier();
        AscendC::Mul(momentum, momentum, momentum, tile.count);
        return momentum;
    }

    Blend blend;
};

struct TermsAsTheyAre {
    __aicore__ inline Floats operator()(Tile&, const Floats& values) const { return values; }
};

struct BlendInHalves {
    template <typename Grads>
    __aicore__ inline void operator()(Tile& tile, const Grads& grad, const Floats& momentum,
                                      const AscendC::LocalTensor<half>& x) const {
        blend(tile, grad, momentum);
        VectorBarrier();
        Narrow(tile, x, momentum);
    }

    Blend blend;
};

struct DecayAndMove {
    __aicore__ inline void operator()(Tile& tile, const Floats& weight, const AscendC::LocalTensor<half>& x) const {
        Blend{-rate, kept}(tile, x, weight);
    }

    template <typename T>
    __aicore__ inline void operator()(Tile& tile, const Floats& master, const AscendC::LocalTensor<half>& x,
                                      const AscendC::LocalTensor<T>& weight) const {
        TakeChangedWeights(tile, weight, master);
        (*this)(tile, master, x);
        VectorBarrier();
        Narrow(tile, weight, master);
    }

    float rate;
    float kept;
};

// The elementwise passes before and after the iteration. Each is one stage on all the matrices of a wave.
class MuonPasses {
public:
    __aicore__ inline MuonPasses(AscendC::TPipe& pipe, const Crew& crew, const MuonUpdateArguments& arguments,
                                 const MuonUpdateTiling& tiling)
        : arguments_(arguments), tiling_(tiling), crew_(crew), summation_(pipe, Split()), writer_(pipe) {}

    // Leaves U / |U| in each matrix's first copy. U is worked out twice, since it has no room in float32.
    template <typename G>
    __aicore__ inline void Normalize(const Wave& wave, const Blend& blend) {
        for (Stage stage(crew_); stage.NextPass();) {
            for (Wave matrix = wave; matrix.Next();) SumSquares<G>(stage, matrix, blend);
        }
        for (Stage stage(crew_); stage.NextPass();) {
            for (Wave matrix = wave; matrix.Next();) Divide<G>(stage, matrix, blend);
        }
    }

    template <typename T>
    __aicore__ inline void UpdateWeights(const Wave& wave, const NewtonSchulz& iteration) {
        const float lr = ReadScalar<float>(arguments_.lr);
        const float kept = 1.0f - lr * ReadScalar<float>(arguments_.weightDecay);
        for (Stage stage(crew_); stage.NextPass();) {
            for (Wave matrix = wave; matrix.Next();) {
                if (stage.Skips(matrix.Elements())) continue;
                const DecayAndMove arithmetic{lr * Ratio(matrix) / kStoredScale, kept};
                const auto x = Read<half>(AddressOf(iteration.Result(matrix)));
                const auto weight = Updated<T>(matrix, arguments_.weights);
                for (int64_t index = 0; index < matrix.Chunks(); ++index) {
                    const Range chunk = matrix.Chunk(index);
                    if (!stage.Takes(chunk.end - chunk.begin)) continue;
                    if constexpr (kIsFloat32<T>) {
                        Pipeline().Run(arithmetic, chunk, weight, x);
                    } else {
                        Pipeline().Run(arithmetic, chunk, Updated<float>(matrix, arguments_.masters), x, weight);
                    }
                }
            }
        }
    }

private:
    // The squares of a smaller matrix's elements underflow.
    static constexpr float kLeastNorm = 1e-15f;

    // It fits in the UB that the products leave.
    __aicore__ static inline WorkSplit Split() {
        WorkSplit split{};
        split.granulesPerCore = kChunkElements / kGranule;
        split.tileLength = 2048;
        split.tileBuffers = 2;
        split.tileBytes = split.tileLength * (2 * sizeof(float) + sizeof(half));
        split.scratchBytes = 3 * (split.tileLength * sizeof(float) + kHalfOfBanksBytes);
        return split;
    }

    __aicore__ static inline GM_ADDR AddressOf(const MatrixOf<half>& x) { return reinterpret_cast<GM_ADDR>(x.data); }

    template <typename T>
    __aicore__ static inline TileStream<T, true, true> Updated(const Wave& matrix, const UpdatedList& list) {
        return Update<T>(matrix.In<T>(list.in), matrix.In<T>(list.out));
    }

    __aicore__ inline TilePipeline& Pipeline() { return summation_.Pipeline(); }

    __aicore__ inline float Ratio(const Wave& matrix) const {
        const auto longSide = static_cast<float>(matrix.LongSide());
        return tiling_.matchRms != 0 ? 0.2f * sqrt(longSide) : sqrt(longSide / static_cast<float>(matrix.Columns()));
    }

    template <typename G>
    __aicore__ inline void SumSquares(Share& share, const Wave& matrix, const Blend& blend) {
        if (share.Skips(matrix.Elements())) return;
        for (int64_t index = 0; index < matrix.Chunks(); ++index) {
            const Range chunk = matrix.Chunk(index);
            if (!share.Takes(chunk.end - chunk.begin)) continue;
            summation_.Start();
            summation_.Add(SquaresOfBlend{blend}, chunk, Read<G>(matrix.In<G>(arguments_.grads)),
                           Read<float>(matrix.In<float>(arguments_.momenta)));
            writer_.Write(matrix.ChunkSums() + index * sizeof(float), summation_.Total());
        }
    }

    template <typename G>
    __aicore__ inline void Divide(Share& share, const Wave& matrix, const Blend& blend) {
        if (share.Skips(matrix.Elements())) return;
        summation_.Start();
        summation_.Add(TermsAsTheyAre{}, {0, matrix.Chunks()}, Read<float>(matrix.ChunkSums()));
        const float norm = sqrt(summation_.Total());
        const float least = tiling_.eps < kLeastNorm ? kLeastNorm : tiling_.eps;
        const float scale = kStoredScale / (norm < least ? least : norm);
        const BlendInHalves arithmetic{{blend.gradFactor * scale, blend.momentumFactor * scale}};
        for (int64_t index = 0; index < matrix.Chunks(); ++index) {
            const Range chunk = matrix.Chunk(index);
            if (!share.Takes(chunk.end - chunk.begin)) continue;
            Pipeline().Run(arithmetic, chunk, Read<G>(matrix.In<G>(arguments_.grads)),
                           Read<float>(matrix.In<float>(arguments_.momenta)), Write<half>(AddressOf(matrix.Copy(0))));
        }
    }

    const MuonUpdateArguments& arguments_;
    const MuonUpdateTiling& tiling_;
    Crew crew_;
    Summation summation_;
    ScalarWriter writer_;
};

template <typename T>
__aicore__ inline void MuonUpdate(AscendC::TPipe& pipe, MatrixUnit& unit, const MuonUpdateArguments& arguments,
                                  const MuonUpdateTiling& tiling) {
    const GradientControl control = ReadGradientControl(arguments, tiling);
    if (control.skip) return;
    const float gradShare = ReadScalar<float>(arguments.gradShare);
    const Blend blend{gradShare * (tiling.maximize != 0 ? -control.factor : control.factor), 1.0f - gradShare};

    const MatrixWorkspace workspace(tiling.matrix, arguments.workspace);
    const Crew crew = Crew::All(tiling.matrix.workers);
    Products<half> products(pipe, unit, workspace);
    NewtonSchulz iteration(products, crew, tiling.coefficients, tiling.triples, tiling.nsSteps);
    MuonPasses passes(pipe, crew, arguments, tiling);
    Wave wave(tiling.shapes, workspace.shared, tiling.waveHalves);
    do {
        if (tiling.gradsInFloat32 != 0) {
            passes.Normalize<float>(wave, blend);
        } else {
            passes.Normalize<T>(wave, blend);
        }
        iteration.Run(wave);
        passes.UpdateWeights<T>(wave, iteration);
    } while (wave.NextWave());
}

}  // namespace ascendstep
