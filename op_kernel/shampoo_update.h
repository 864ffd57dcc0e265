#pragma once

#include "elementwise/master_weight.h"
#include "generated/shampoo_update_arguments.h"
#include "matrix/matrix_unit.h"
#include "matrix/patches.h"
#include "matrix/shampoo_blocks.h"
#include "matrix/stage.h"
#include "step/step_controls.h"

namespace ascendstep {

using MatrixUnit = MatrixUnitOf<float>;

// What a block of several tasks keeps in the shared workspace between stages. A matrix that it lacks has no rows.
struct BlockPlan {
    __aicore__ inline BlockPlan(const Block& block, bool grafts, __gm__ float* start)
        : hasProducts(block.LeftIsFull() || block.RightIsFull()), taskColumns(hasProducts ? kTileSide : 4 * kTileSide) {
        const int64_t tasks = DivideUp(block.Rows(), kTileSide) * DivideUp(block.Columns(), taskColumns);
        const bool sharesLeftProduct = block.LeftIsFull() && block.RightIsFull() && block.Columns() > kTileSide;
        const bool waitsForNorms = grafts && tasks > 1;
        leftProduct = Take(start, sharesLeftProduct ? block.Rows() : 0, block.Columns());
        product = Take(start, waitsForNorms && hasProducts ? block.Rows() : 0, block.Columns());
        norms = Take(start, waitsForNorms ? tasks : 0, 2);
    }

    __aicore__ inline Matrix Take(__gm__ float* start, int64_t rows, int64_t columns) {
        const Matrix taken = Dense(start + floats, rows, columns);
        floats += RoundUp(rows * columns, kAlignedFloats);
        return taken;
    }

    __aicore__ inline Grid Tasks(const Block& block) const {
        return Grid(block.Rows(), block.Columns(), kTileSide, taskColumns);
    }

    bool hasProducts;
    int64_t taskColumns;
    int64_t floats = 0;
    // left G, if the tasks side by side all need the same rows of it.
    Matrix leftProduct;
    // Grafting needs the norms of the whole block before any weight moves. They have a row for each task.
    Matrix product;
    Matrix norms;
};

// The task's part of left G right. The matrix unit has applied the full sides. The diagonal ones commute with them, and
// are applied in UB as each patch is read.
struct Direction {
    Matrix product;
    Side left;
    Side right;
};

class Preconditioner {
public:
    __aicore__ inline explicit Preconditioner(Patches& patches)
        : patches_(patches),
          rowFactors_(patches.NewBuffer(kMaxPatchRows)),
          rowBlocks_(patches.NewBuffer(kMaxPatchRows * kBlockFloats)),
          columnFactors_(patches.NewBuffer(kMaxPatchColumns)) {}

    // Into the main buffer.
    __aicore__ inline void Load(const Direction& direction, const Patch& patch) {
        patches_.Fetch(patches_.Main(), direction.product, patch);
        if (!direction.left.isFull) {
            patches_.Fetch(rowFactors_, direction.left.values.Part({0, patch.row, 1, patch.rows}));
        }
        if (!direction.right.isFull) {
            patches_.Fetch(columnFactors_, direction.right.values.Part({0, patch.column, 1, patch.columns}));
        }
        patches_.Arrive();
        if (!direction.left.isFull) {
            const auto repeats = static_cast<uint8_t>(RoundUp(patch.rows, kBlockFloats) / kBlockFloats);
            AscendC::Brcb(rowBlocks_, rowFactors_, repeats, {1, kBlockFloats});
            VectorBarrier();
            Scale(patch, true);
        }
        if (!direction.right.isFull) Scale(patch, false);
    }

private:
    // Each row is a repeat. A stride of 0 gives every block of it the same factors, or every row.
    __aicore__ inline void Scale(const Patch& patch, bool byRow) {
        const uint8_t stride = patch.PitchInBlocks();
        const AscendC::BinaryRepeatParams strides(1, 1, byRow ? 0 : 1, stride, stride, byRow ? 1 : 0);
        for (int64_t column = 0; column < patch.columns; column += kRepeatFloats) {
            const Floats values = patches_.Main()[column];
            const auto lanes = static_cast<uint64_t>(Smaller(kRepeatFloats, patch.columns - column));
            AscendC::Mul(values, values, byRow ? rowBlocks_ : columnFactors_[column], lanes,
                         static_cast<uint8_t>(patch.rows), strides);
        }
        VectorBarrier();
    }

    Patches& patches_;
    Floats rowFactors_;
    Floats rowBlocks_;
    Floats columnFactors_;
};

// A task is a tile of one block. Blocks go through the stages in waves, as many at once as the workspace holds.
template <typename T>
class PreconditionedUpdate {
public:
    __aicore__ inline PreconditionedUpdate(AscendC::TPipe& pipe, MatrixUnit& unit, const ShampooUpdateTiling& tiling,
                                           const ShampooUpdateArguments& arguments)
        : tiling_(tiling),
          arguments_(arguments),
          patches_(pipe),
          multiplier_(pipe, unit),
          workspace_(tiling.matrix, arguments.workspace),
          preconditioner_(patches_),
          master_(patches_.NewBuffer(kPatchFloats)) {
        if constexpr (!kIsFloat32<T>) {
            weight_ = patches_.NewBuffer<T>(kPatchFloats);
            // Two vectors and a bit for each element, each of which may be moved on to the other half of the banks.
            scratch_ = patches_.NewBuffer<uint8_t>(2 * kPatchFloats * sizeof(float) + kPatchFloats / 8 +
                                                   3 * kHalfOfBanksBytes);
        }
    }

    __aicore__ inline void Run() {
        const Crew crew = Crew::All(tiling_.matrix.workers);
        // The blocks of the wave come after this one.
        Block before(tiling_.shapes);
        for (int64_t blocks = WaveAfter(before); blocks > 0; blocks = WaveAfter(before)) {
            if (tiling_.waveFloats > 0) {
                Visit<Step::kLeftProduct>(before, blocks);
                crew.Meet();
            }
            Visit<Step::kDirection>(before, blocks);
            if (tiling_.waveFloats > 0) crew.Meet();
            if (tiling_.waveFloats > 0 && tiling_.graft != 0) {
                Visit<Step::kGraftedUpdate>(before, blocks);
                crew.Meet();
            }
            for (int64_t i = 0; i < blocks; ++i) before.Next();
        }
    }

private:
    enum class Step { kLeftProduct, kDirection, kGraftedUpdate };

    // The squared norms of the step that is grafted from, and of Shampoo's.
    struct Norms {
        float graft;
        float direction;
    };

    __aicore__ inline BlockPlan PlanOf(const Block& block, int64_t offset) const {
        return BlockPlan(block, tiling_.graft != 0, workspace_.shared + offset);
    }

    // Returns the number of its blocks.
    __aicore__ inline int64_t WaveAfter(Block block) const {
        int64_t blocks = 0;
        for (int64_t floats = 0; block.Next(); ++blocks) {
            floats += PlanOf(block, 0).floats;
            if (floats > tiling_.waveFloats) break;
        }
        return blocks;
    }

    template <Step STEP>
    __aicore__ inline void Visit(const Block& before, int64_t blocks) {
        for (Share share(tiling_.matrix.workers); share.NextPass();) {
            Block block = before;
            for (int64_t i = 0, offset = 0; i < blocks && block.Next(); ++i) {
                const BlockPlan plan = PlanOf(block, offset);
                offset += plan.floats;
                if constexpr (STEP == Step::kLeftProduct) {
                    if (plan.leftProduct.rows > 0) ShareLeftProduct(share, block, plan);
                } else if constexpr (STEP == Step::kDirection) {
                    FindDirections(share, block, plan);
                } else {
                    if (plan.norms.rows > 0) UpdateGrafted(share, block, plan);
                }
            }
        }
    }

    __aicore__ inline void ShareLeftProduct(Share& share, const Block& block, const BlockPlan& plan) {
        for (Grid task = plan.Tasks(block); task.Next();) {
            if (!share.Takes(task.rows * task.columns * block.Rows())) continue;
            MultiplyLeft(plan.leftProduct.Part(task), block, task);
        }
    }

    // A task whose rate needs nothing from the others also updates its weights.
    __aicore__ inline void FindDirections(Share& share, const Block& block, const BlockPlan& plan) {
        const int64_t leftDepth = block.LeftIsFull() && plan.leftProduct.rows == 0 ? block.Rows() : 0;
        const int64_t depth = leftDepth + (block.RightIsFull() ? block.Columns() : 0);
        int64_t index = 0;
        for (Grid task = plan.Tasks(block); task.Next(); ++index) {
            if (!share.Takes(task.rows * task.columns * (depth + 2 * kElementCost))) continue;
            const Direction direction = DirectionOf(block, plan, task);
            if (plan.hasProducts) Multiply(direction.product, block, plan, task);
            if (tiling_.graft == 0) {
                Apply(block, task, direction, Rate(block));
                continue;
            }
            const Norms norms = Measure(block, task, direction);
            if (plan.norms.rows == 0) {
                Apply(block, task, direction, GraftedRate(block, norms));
            } else {
                patches_.WriteOne(plan.norms.data + 2 * index, norms.graft);
                patches_.WriteOne(plan.norms.data + 2 * index + 1, norms.direction);
            }
        }
    }

    __aicore__ inline void UpdateGrafted(Share& share, const Block& block, const BlockPlan& plan) {
        for (Grid task = plan.Tasks(block); task.Next();) {
            if (!share.Takes(task.rows * task.columns)) continue;
            Apply(block, task, DirectionOf(block, plan, task), GraftedRate(block, Total(plan.norms)));
        }
    }

    __aicore__ inline Side Left(const Block& block) const {
        return block.Left(arguments_.leftRoots, arguments_.rightRoots);
    }

    __aicore__ inline Side Right(const Block& block) const {
        return block.Right(arguments_.leftRoots, arguments_.rightRoots);
    }

    // Says where the task's direction lies. It computes nothing.
    __aicore__ inline Direction DirectionOf(const Block& block, const BlockPlan& plan, const Rectangle& task) const {
        Direction direction{block.In(arguments_.grads).Part(task), Left(block), Right(block)};
        if (plan.product.rows > 0) {
            direction.product = plan.product.Part(task);
        } else if (plan.hasProducts) {
            direction.product = Dense(workspace_.own, task.rows, task.columns);
        }
        if (!direction.left.isFull) direction.left.values = direction.left.values.Part({0, task.row, 1, task.rows});
        if (!direction.right.isFull) {
            direction.right.values = direction.right.values.Part({0, task.column, 1, task.columns});
        }
        return direction;
    }

    __aicore__ inline void MultiplyLeft(const Matrix& result, const Block& block, const Rectangle& task) {
        multiplier_.Multiply(result, Plain(Left(block).values.Part({task.row, 0, task.rows, block.Rows()})),
                             Plain(block.In(arguments_.grads).Part({0, task.column, block.Rows(), task.columns})));
    }

    // Applies the full sides.
    __aicore__ inline void Multiply(const Matrix& result, const Block& block, const BlockPlan& plan,
                                    const Rectangle& task) {
        if (!block.RightIsFull()) return MultiplyLeft(result, block, task);
        const Rectangle band{task.row, 0, task.rows, block.Columns()};
        Matrix rows = block.In(arguments_.grads).Part(band);
        if (plan.leftProduct.rows > 0) {
            rows = plan.leftProduct.Part(band);
        } else if (block.LeftIsFull()) {
            rows = Dense(workspace_.sums, band.rows, band.columns);
            MultiplyLeft(rows, block, band);
        }
        const Factor right{Right(block).values, block.IsExchanged()};
        multiplier_.Multiply(result, Plain(rows), right.Part({0, task.column, block.Columns(), task.columns}));
    }

    __aicore__ inline float Rate(const Block& block) const {
        return ReadScalar<float>(ListItem(arguments_.lrs, block.Index()));
    }

    __aicore__ inline float GraftedRate(const Block& block, const Norms& norms) const {
        return norms.direction == 0.0f ? 0.0f : Rate(block) * (sqrt(norms.graft) / sqrt(norms.direction));
    }

    __aicore__ inline Norms Total(const Matrix& parts) {
        const float graft = patches_.Sum(parts.Part({0, 0, parts.rows, 1}));
        return {graft, patches_.Sum(parts.Part({0, 1, parts.rows, 1}))};
    }

    __aicore__ inline Norms Measure(const Block& block, const Rectangle& task, const Direction& direction) {
        const Floats& values = patches_.Main();
        Norms norms{0.0f, 0.0f};
        for (Patch patch(direction.product); patch.Next();) {
            preconditioner_.Load(direction, patch);
            norms.direction += patches_.SumOfSquaresOf(values, patch.Count());
            patches_.Fetch(values, block.In(arguments_.grads).Part(task), patch);
            if (tiling_.hasSquares != 0) patches_.Fetch(master_, block.In(arguments_.squares).Part(task), patch);
            patches_.Arrive();
            if (tiling_.hasSquares != 0) DivideAsAdam(values, master_, patch.Count());
            norms.graft += patches_.SumOfSquaresOf(values, patch.Count());
        }
        return norms;
    }

    // The padding stays zero, since graftEps is positive.
    __aicore__ inline void DivideAsAdam(const Floats& grad, const Floats& squares, uint32_t n) const {
        AscendC::Sqrt(squares, squares, n);
        VectorBarrier();
        AscendC::Adds(squares, squares, tiling_.graftEps, n);
        VectorBarrier();
        AscendC::Div(grad, grad, squares, n);
        VectorBarrier();
    }

    __aicore__ inline void Apply(const Block& block, const Rectangle& task, const Direction& direction, float rate) {
        const Floats& step = patches_.Main();
        const MatrixOf<T> weights = block.template In<T>(arguments_.weights.out).Part(task);
        const Matrix masters = block.In(kIsFloat32<T> ? arguments_.weights.out : arguments_.masters.out).Part(task);
        const float kept = 1.0f - ReadScalar<float>(ListItem(arguments_.decays, block.Index()));
        // Rows of 16-bit weights start on a block too.
        for (Patch patch(masters, kBlockFloats * sizeof(float) / sizeof(T)); patch.Next();) {
            const uint32_t n = patch.Count();
            patches_.Fetch(master_, masters, patch);
            if constexpr (!kIsFloat32<T>) patches_.Fetch(weight_, weights, patch);
            preconditioner_.Load(direction, patch);
            if constexpr (!kIsFloat32<T>) TakeChangedWeights(Tile(0, n, scratch_, kPatchFloats), weight_, master_);
            if (kept != 1.0f) AscendC::Muls(master_, master_, kept, n);
            AscendC::Muls(step, step, rate, n);
            VectorBarrier();
            AscendC::Sub(master_, master_, step, n);
            if constexpr (!kIsFloat32<T>) {
                VectorBarrier();
                AscendC::Cast(weight_, master_, AscendC::RoundMode::CAST_RINT, n);
                patches_.Store(weights, weight_, patch);
            }
            patches_.Store(masters, master_, patch);
        }
    }

    const ShampooUpdateTiling& tiling_;
    const ShampooUpdateArguments& arguments_;
    Patches patches_;
    Multiplier<float> multiplier_;
    MatrixWorkspace workspace_;
    Preconditioner preconditioner_;
    Floats master_;
    AscendC::LocalTensor<T> weight_;
    AscendC::LocalTensor<uint8_t> scratch_;
};

template <typename T>
__aicore__ inline void ShampooUpdate(AscendC::TPipe& pipe, MatrixUnit& unit, const ShampooUpdateArguments& arguments,
                                     const ShampooUpdateTiling& tiling) {
    if (FlagIsSet(tiling.hasSkip, arguments.skip)) return;
    PreconditionedUpdate<T>(pipe, unit, tiling, arguments).Run();
}

}  // namespace ascendstep
