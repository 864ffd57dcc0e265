version: 1
aclnn: aclnnMuonUpdate
header: aclnn_muon_update.h
summary: Muon's stage that orthogonalizes many momenta, and updates their weights.
description: |
  Skipping, the gradient g and the master weight w are as in `aclnnMultiAdamW`. For each matrix, laid on its long side:

      U = (1 - gradShare) * m + gradShare * g
      X = U / max(|U|, eps, 1e-15)                    by the Frobenius norm
      X = a X + (b A + c A A) X, where A = X X^T      nsSteps times
      w = (1 - lr * weightDecay) * w - lr * ratio * X

  - The ratio is sqrt(max(1, rows / columns)), or with `matchRms` 0.2 * sqrt(max(rows, columns)).
  - A tensor is one matrix, of its first dimension by the rest. With `stacked`, its last two dimensions make each matrix.
  - The factors of the products are float16, and their sums are float32. The coefficients must keep X's singular values below 15.
  - A matrix whose norm is above 1e19 only decays, as in PyTorch.

groups: [step, controls]
without: [stepsRef, special_values]
matrix_unit: true
parameters:
  - weightsRef
  - {name: grads, type: tensors, dtype: T, or_float32: true, like: weightsRef, sample: {normal: 1}, doc: The gradients.}
  - {name: momenta, type: tensors, dtype: float32, like: weightsRef, sample: {normal: 0.3}, doc: "m, from `aclnnMuonMomentum`."}
  - mastersRefOptional
  - lr
  - {name: weightDecay, type: tensor, dtype: float32, elements: 1, finite: true, sample: 0.1, doc: The weight decay.}
  - name: gradShare
    type: tensor
    dtype: float32
    elements: 1
    finite: true
    sample: 0.25
    doc: 1 - momentum for Nesterov's momentum, and otherwise 0.
  - name: coefficients
    type: floats
    finite: true
    sample: [3.4445, -4.775, 2.0315]
    doc: a, b and c for each step in turn. The last three serve all further steps.
  - {name: nsSteps, type: int, range: [0, 99], default: 5, sample: 5, doc: The number of Newton-Schulz steps.}
  - {name: eps, type: double, range: [0, 1.0e+19], default: 1.0e-7, sample: 1.0e-7, doc: The least norm to divide by.}
  - {name: matchRms, type: bool, default: false, sample: false, doc: Give the update about the size of AdamW's.}
  - {name: stacked, type: bool, default: false, sample: false, doc: "The tensors are stacks of matrices, such as experts."}
attributes:
  - {name: triples, type: int, value: "static_cast<int64_t>(coefficients->Size() / 3)"}
constraints:
  - rule: There are 1 to 85 triples of coefficients. A matrix's short side is at most 32,768, and its long side at most 2^30.
    check: CheckMuonLimits(check, weightsRefOperand, coefficients->Size(), stacked)
    header: muon_limits.h

cores: matmul
tiling: {header: muon/muon_shapes.h, fields: [MatrixTiling matrix, MuonShapes shapes, int64_t waveHalves]}
functions:
  muon_update: {returns: [weightsRef, mastersRefOptional]}
# Four of float16's epsilons.
tolerance: {float32: 32768}
cases:
  - {name: square_wide_and_tall, shapes: [[17, 15], [9, 40], [50, 7], [2, 3, 11]]}
  - {name: several_tiles, shapes: [[270, 260], [260, 400]], set: {weights: {normal: 0.01}}}
  - {name: every_core, shapes: [[5], [3, 70003], [77, 40], [20003, 2], [64, 64]], set: {weights: {normal: 0.01}}}
  - {name: stacked, shapes: [[3, 17, 9], [2, 2, 5, 6], [0, 4, 4], [6, 20], [7]], set: {stacked: true}}
  - {name: fills_its_workspace, shapes: [[16, 32]]}
  - {name: matching_rms, shapes: [[9, 40], [50, 7]], set: {match_rms: true}}
  - {name: plain_momentum, shapes: [[9, 40]], set: {grad_share: 0}}
  - {name: float32_gradients, shapes: [[9, 40], [12, 12]], set: {grads: {normal: 1, dtype: float32}}}
  - {name: no_steps, shapes: [[9, 40], [12, 12]], set: {ns_steps: 0, weights: 0}}
  - {name: two_steps, shapes: [[9, 40], [12, 12]], set: {ns_steps: 2, weights: 0}}
  - name: triple_for_each_step
    shapes: [[9, 40], [12, 12]]
    set: {coefficients: [4.0848, -6.8946, 2.927, 3.7418, -5.5913, 2.3037, 1.875, -1.25, 0.375], weights: 0}
  - {name: zero_gradient, shapes: [[9, 40], [12, 12]], set: {grads: 0, momenta: 0, eps: 0}}
  - {name: below_eps, shapes: [[9, 40]], set: {eps: 1000, weights: 0}}
  - {name: ties, shapes: [[4]], set: {masters: [[1.00390625, 1.00048828125, 1.01171875, 1]], weights: {copy_of: masters}, lr: 0}}
  - name: training
    shapes: [[48, 96], [96, 96]]
    set:
      masters: {normal: 0.02, decades: 2}
      weights: {copy_of: masters}
      grads: {normal: 1.0e-3, decades: 3}
      momenta: {normal: 1.0e-4, decades: 3}
      lr: 1.0e-3
  - {name: several_steps, shapes: [[17, 15], [5, 67]], calls: 3, set: {lr: {uniform: [0.01, 0.1]}, grad_scale: {uniform: [1, 16]}}}
verify:
  scale: tensor
  nudge: 16
  random:
    largest_side: 100
    special: false
