version: 1
aclnn: aclnnShampooPrepare
header: aclnn_shampoo_prepare.h
summary: Starts a Shampoo step on the device. It decides on the skip, counts the step, and writes the numbers that the other stages read.
description: |
  The step is skipped if `foundInf` is not 0, `sums` is not finite, or the norm is above `largestNorm`. Then `skip` becomes 1, and
  nothing else is written. Otherwise `skip` becomes 0, and:

      norm  = the L2 norm that sums stands for, divided by gradScale
      scale = 1 / gradScale * min(1, maxGradNorm / (norm + normEps)), negated under maximize

  For each parameter, with total(b) = 1 + b + ... + b^(step - 1):

      step           = step + 1
      stepSize       = lr / (1 - momentum^step) under adam, else lr
      decay          = lr * weightDecay
      squareRate     = 1 / total(graftBeta2)
      statisticScale = 1 / total(statisticsDecay), or 1 if statisticsDecay is 1
      due            = 1 if step <= max(initialRefreshes, 1) or step is a multiple of refreshEvery, else 0

groups: [controls]
dtypes: [float32]
matrix_unit: true
parameters:
  - {name: stepSizesRef, type: tensors, access: update, dtype: T, elements: 1, sample: 0, doc: "The `lrs` of `aclnnShampooUpdate`."}
  - {name: decaysRef, type: tensors, access: update, dtype: float32, elements: 1, one_per: stepSizesRef, sample: 0, doc: Its `decays`.}
  - name: squareRatesRef
    type: tensors
    access: update
    dtype: float32
    elements: 1
    one_per: stepSizesRef
    sample: 0
    doc: The `squareRates` of `aclnnShampooSmooth`.
  - name: statisticScalesRef
    type: tensors
    access: update
    dtype: float32
    elements: 1
    one_per: stepSizesRef
    sample: 0
    doc: The `scales` of `aclnnInverseFourthRoot`.
  - {name: dueRef, type: tensors, access: update, dtype: float32, elements: 1, one_per: stepSizesRef, sample: 0.5, doc: Its `due`.}
  - name: stepsRef
    type: tensors
    access: update
    dtype: int64
    elements: 1
    one_per: stepSizesRef
    sample: {one_of: [0, 1, 7, 999]}
    doc: The steps that each parameter has taken.
  - {name: scaleRef, type: tensor, access: update, dtype: float32, elements: 1, sample: 0, doc: The `scale` of `aclnnShampooSmooth`.}
  - {name: skipRef, type: tensor, access: update, dtype: float32, elements: 1, sample: 0.5, doc: The `skip` of all other stages.}
  - {name: lrs, type: tensors, dtype: float32, elements: 1, one_per: stepSizesRef, sample: {uniform: [0.05, 0.2]}, doc: The learning rates.}
  - {name: momenta, type: tensors, dtype: float32, elements: 1, one_per: stepSizesRef, sample: {uniform: [0, 0.99]}, doc: The momenta.}
  - name: weightDecays
    type: tensors
    dtype: float32
    elements: 1
    one_per: stepSizesRef
    sample: {uniform: [0, 0.5]}
    doc: The decoupled weight decays.
  - {name: graftBeta2, type: tensor, dtype: float32, elements: 1, default: 0.999, sample: 0.999, doc: The decay of Adam's second moment.}
  - {name: statisticsDecay, type: tensor, dtype: float32, elements: 1, default: 1.0, sample: 0.99, doc: The share of the statistics that stays.}
  - sumsOptional
  - gradScaleOptional
  - foundInfOptional
  - {name: adam, type: bool, default: false, sample: true, doc: The step is grafted from Adam.}
  - {name: initialRefreshes, type: int, range: [0, 4503599627370496], default: 100, sample: 2, doc: The roots are due on this many first steps.}
  - {name: refreshEvery, type: int, range: [1, 4503599627370496], default: 100, sample: 100, doc: They are due on each multiple of this step.}
  - maximize
  - maxGradNorm
  - {name: normEps, type: double, range: [0, 1], default: 1.0e-6, sample: 1.0e-6, doc: Is added to the norm for clipping. PyTorch adds 1e-6.}
  - {name: largestNorm, type: double, range: [0, .inf], default: .inf, sample: .inf, doc: A larger norm skips the step.}
constraints:
  - rule: So does a finite `largestNorm`.
    check: if (std::isfinite(largestNorm)) check.Present("sumsOptional", sumsOptional, " with a finite largestNorm")

tiling: {fields: [int64_t tensors]}
functions:
  shampoo_prepare: {positional: [graftBeta2, statisticsDecay], returns: [skipRef]}
tolerance: {float32: 8, int64: 0}
# Each shape stands for one parameter. Its size makes no difference.
cases:
  - {name: first_step, shapes: [[5], [5]], set: {steps: 0, initial_refreshes: 0}}
  - {name: refreshes, shapes: [[1], [1], [1], [1], [1]], set: {steps: [1, 2, 98, 99, 100]}}
  - {name: late_steps, shapes: [[1], [1], [1]], set: {steps: [9999, 16777299, 4294967299], graft_beta2: 0.9999}}
  - {name: sums_of_statistics, shapes: [[1], [1]], set: {statistics_decay: 1, adam: false}}
  - {name: no_controls, shapes: [[1], [1]], set: {sums: null, maximize: true}}
  - {name: unscaled_and_clipped, shapes: [[1]], set: {grad_scale: 4, found_inf: 0, max_grad_norm: 0.5, norm_eps: 0.25, largest_norm: 2}}
  - {name: skipped_by_flag, shapes: [[1], [1]], set: {found_inf: 1}}
  - {name: skipped_by_norm, shapes: [[1], [1]], set: {sums: [0, .nan]}}
  - {name: skipped_by_size, shapes: [[1], [1]], set: {largest_norm: 6}}
  - {name: skipped_by_infinite_norm, shapes: [[1]], set: {sums: [0, .inf]}}
  - {name: several_steps, shapes: [[1], [1]], calls: 4, set: {steps: 0, refresh_every: 4}}
verify:
  random:
    special: false
    set:
      graft_beta2: {one_of: [0, 0.9999, {uniform: [0.5, 0.99]}]}
      statistics_decay: {one_of: [0, 1, {uniform: [0.5, 0.99]}]}
