version: 1
aclnn: aclnnMultiCompactAdamW
header: aclnn_multi_compact_adam_w.h
summary: A whole AdamW step on many tensors, whose state takes a byte for each moment and one for the master.
description: |
  `aclnnMultiAdamW` without `amsgrad`. It expands the state to float32, takes the step, and compresses the state again.
  Each 64 elements of a tensor, in row-major order, are a group. With bits(x) for a float32 read as an integer:

      bits(sqrt(v)) = bits(rootLow) + root * rootUnit
      m             = ratio * ratioUnit * sqrt(v)
      bits(w)       = bits(weight) + residual * 258, or * 35 for a float16 weight

  - State that is all zeros is that of the first step. [Compact AdamW](compact.md#the-format) explains how it is rounded.
  - An element whose v is not finite takes AdamW's step, and its moments start again from zero.
  - In `ops` the lists may have any length and mix dtypes. A float32 weight's residual is not touched, and may be `None`.

groups: [step, controls, adam_w]
without: [mastersRefOptional, masters_kept, masters_outdated]
parameters:
  - weightsRef
  - grads
  - name: ratiosRef
    type: tensors
    access: update
    dtype: int8
    like: weightsRef
    sample: {uniform: [-127, 128]}
    doc: "m / sqrt(v), in the group's unit."
  - name: rootsRef
    type: tensors
    access: update
    dtype: uint8
    like: weightsRef
    sample: {uniform: [0, 256]}
    doc: "How far sqrt(v) lies above the group's lowest, in the group's unit."
  - name: ratioUnitsRef
    type: tensors
    access: update
    dtype: float32
    per_group_of: weightsRef
    sample: {uniform: [0.002, 0.01]}
    doc: Each group's unit of m / sqrt(v).
  - name: rootLowsRef
    type: tensors
    access: update
    dtype: float32
    per_group_of: weightsRef
    sample: {uniform: [0.01, 0.3]}
    doc: Each group's lowest sqrt(v).
  - name: rootUnitsRef
    type: tensors
    access: update
    dtype: int32
    per_group_of: weightsRef
    sample: {uniform: [1, 200000]}
    doc: Each group's unit of bits(sqrt(v)).
  - stepsRef
  - name: residualsRefOptional
    type: tensors
    access: update
    dtype: int8
    like: weightsRef
    master: true
    sample: {uniform: [-117, 118]}
    doc: What each master has beyond its weight.
  - lr
  - sumsOptional
  - gradScaleOptional
  - foundInfOptional
  - optionsOptional
  - beta1
  - beta2
  - eps
  - weightDecay
  - maximize
  - maxGradNorm
  - name: firstElement
    type: int
    range: [0, 4503599627370496]
    default: 0
    sample: 0
    doc: Where the tensors begin in their parameters, if they are pieces that must round as the whole would.

functions:
  multi_compact_adam_w: {positional: [beta1, beta2, eps, weightDecay]}
tolerance: {float32: 0, float16: 0, bfloat16: 0, int8: 0, uint8: 0, int32: 0}
cases:
  - name: first_step
    shapes: [[257]]
    set: {steps: 0, ratios: 0, roots: 0, ratio_units: 0, root_lows: 0, root_units: 0, residuals: 0}
  - name: no_gradient_yet
    shapes: [[129]]
    set: {grads: 0, ratios: 0, roots: 0, ratio_units: 0, root_lows: 0, root_units: 0}
  - name: wider_than_a_group_s_range
    shapes: [[257]]
    set: {grads: {normal: 1.0e+4, decades: 11}, root_lows: 1.0e-12}
  - {name: late_steps, shapes: [[33], [33], [33]], set: {steps: [9999, 123456, 16777216], beta2: 0.9999}}
  - {name: options_on_the_device, shapes: [[33], [4099]], set: {options: [0.75, 0.9999, 0.25, 1.0e-4, 0.1, 0.2]}}
  - {name: later_piece, shapes: [[257]], set: {first_element: 5000000064}}
  - {name: weights_set_to_zero, shapes: [[257]], set: {weights: 0, lr: 1.0e-6}}
  - name: training
    shapes: [[768], [33, 129]]
    set:
      weights: {normal: 0.02, decades: 2}
      grads: {normal: 60, decades: 5}
      root_lows: {uniform: [0, 1.0e-6], decades: 2}
      steps: 2000
      lr: 3.0e-5
      eps: 1.0e-8
      weight_decay: 0.1
      grad_scale: 65536
      sums: [1.0e+10, 0]
      max_grad_norm: 1
