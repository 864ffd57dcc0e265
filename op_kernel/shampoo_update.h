#pragma once

#include "elementwise/master_weight.h"
#include "generated/shampoo_update_arguments.h"
#include "matrix/products.h"
#include "matrix/shampoo_blocks.h"
#include "step/step_controls.h"

namespace ascendstep {

// The task's part of left G right. The matrix unit has applied the full sides. The diagonal ones commute with them, and
// are applied in UB as each patch is read.
struct Direction {
    Matrix product;
    Side left;
    Side right;
};

class Preconditioner {
public:
    __aicore__ inline Preconditioner(Patches& patches, Products& products, int64_t productFloats)
        : patches_(patches),
          products_(products),
          productFloats_(productFloats),
          rowFactors_(patches.NewBuffer(kMaxPatchRows)),
          rowBlocks_(patches.NewBuffer(kMaxPatchRows * kBlockFloats)),
          columnFactors_(patches.NewBuffer(kMaxPatchColumns)) {}

    __aicore__ inline Direction Multiply(const Block& block, const Rectangle& task, const Matrix& grad,
                                         const Side& left, const Side& right) {
        Direction direction{grad.Part(task), left, right};
        if (left.isFull) {
            direction.product = Dense(products_.Scratch(), task.rows, task.columns);
            products_.Multiply(direction.product, {left.values.Part({task.row, 0, task.rows, grad.rows})},
                               {grad.Part({0, task.column, grad.rows, task.columns})});
        } else {
            direction.left.values = left.values.Part({0, task.row, 1, task.rows});
        }
        if (right.isFull) {
            const Matrix product = Dense(products_.Scratch() + productFloats_, task.rows, task.columns);
            products_.Multiply(product, {direction.product}, {right.values, block.IsExchanged()});
            direction.product = product;
        } else {
            direction.right.values = right.values.Part({0, task.column, 1, task.columns});
        }
        return direction;
    }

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
    Products& products_;
    int64_t productFloats_;
    Floats rowFactors_;
    Floats rowBlocks_;
    Floats columnFactors_;
};

// A task is a rectangle of one block. Grafting needs the norm of the whole block's direction before any weight moves.
// So where a block is several tasks, their directions are first computed only to be measured: that costs products, and
// saves a buffer as large as the parameters.
template <typename T>
class PreconditionedUpdate {
public:
    __aicore__ inline PreconditionedUpdate(AscendC::TPipe& pipe, MatrixUnit& unit, const ShampooUpdateTiling& tiling,
                                           const ShampooUpdateArguments& arguments)
        : tiling_(tiling),
          arguments_(arguments),
          patches_(pipe),
          products_(unit, patches_, tiling.matrix, arguments.workspace),
          preconditioner_(patches_, products_, tiling.productFloats),
          master_(patches_.NewBuffer(kPatchFloats)) {
        if constexpr (!kIsFloat32<T>) {
            weight_ = patches_.NewBuffer<T>(kPatchFloats);
            // Two vectors and a bit for each element, each of which may be moved on to the other half of the banks.
            scratch_ = patches_.NewBuffer<uint8_t>(2 * kPatchFloats * sizeof(float) + kPatchFloats / 8 +
                                                   3 * kHalfOfBanksBytes);
        }
    }

    __aicore__ inline void Run() {
        if (tiling_.graft != 0) {
            Visit(true);
            AscendC::SyncAll();
        }
        Visit(false);
    }

private:
    // The squared norms of the step that is grafted from, and of Shampoo's.
    struct Norms {
        float graft;
        float direction;
    };

    __aicore__ static inline Grid Tasks(const Block& block) {
        return Grid(block.Rows(), block.Columns(), kTaskRows, block.RightIsFull() ? block.Columns() : kTaskColumns);
    }

    __aicore__ inline void Visit(bool onlyMeasures) {
        for (Share share(tiling_.matrix.workers); share.NextPass();) {
            // The norms of the current block's tasks, one row for each.
            Matrix parts = Dense(products_.Shared(), 0, 2);
            for (Block block(tiling_.shapes); block.Next();) {
                parts.data += parts.rows * parts.pitch;
                parts.rows = 0;
                for (Grid task = Tasks(block); task.Next();) ++parts.rows;
                if (onlyMeasures && parts.rows == 1) continue;
                VisitBlock(share, block, parts, onlyMeasures);
            }
        }
    }

    __aicore__ inline void VisitBlock(Share& share, const Block& block, const Matrix& parts, bool onlyMeasures) {
        const int64_t depth = (block.LeftIsFull() ? block.Rows() : 0) + (block.RightIsFull() ? block.Columns() : 0);
        __gm__ float* part = parts.data;
        for (Grid task = Tasks(block); task.Next(); part += parts.pitch) {
            if (!share.Takes(task.rows * task.columns * (depth + 2 * kElementCost))) continue;
            const Direction direction = preconditioner_.Multiply(
                block, task, block.In(arguments_.grads), block.Left(arguments_.leftRoots, arguments_.rightRoots),
                block.Right(arguments_.leftRoots, arguments_.rightRoots));
            if (onlyMeasures) {
                const Norms norms = Measure(block, task, direction);
                patches_.WriteOne(part, norms.graft);
                patches_.WriteOne(part + 1, norms.direction);
                continue;
            }
            float rate = ReadScalar<float>(ListItem(arguments_.lrs, block.Index()));
            if (tiling_.graft != 0) {
                const Norms norms = parts.rows == 1 ? Measure(block, task, direction) : Total(parts);
                rate = norms.direction == 0.0f ? 0.0f : rate * (sqrt(norms.graft) / sqrt(norms.direction));
            }
            Apply(block, task, direction, rate);
        }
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
    Products products_;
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
