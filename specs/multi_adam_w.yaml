version: 1
aclnn: aclnnMultiAdamW
header: aclnn_multi_adam_w.h
summary: A whole AdamW step on many tensors, with unscaling, clipping and skipping decided on the device.
description: |
  PyTorch's AdamW, in float32. If `foundInf` is not 0, or `sums` is not finite, nothing is written. Otherwise:

      norm = the L2 norm that sums stands for, divided by gradScale
      g    = grad / gradScale * min(1, maxGradNorm / (norm + 1e-6)), negated under maximize
      step = step + 1
      m    = beta1 * m + (1 - beta1) * g
      v    = beta2 * v + (1 - beta2) * g * g
      u    = vMax = max(vMax, v) under amsgrad, else v
      w    = w * (1 - lr * weightDecay) - lr * (m / (1 - beta1^step)) / (sqrt(u / (1 - beta2^step)) + eps)

  - A float32 weight is its own master. For a 16-bit one, w is the master, and the weight becomes w, rounded.
  - Wherever a master does not round to its weight, the weight has been written since the last step, and w starts from it.
  - The gradients are only read.
  - In `ops` the lists may have any length and mix dtypes. A float32 weight's master is not touched, and may be `None`.

dtypes: [float32, float16, bfloat16]
parameters:
  - {name: weightsRef, type: tensors, access: update, dtype: T, sample: {normal: 1}, doc: The weights.}
  - {name: grads, type: tensors, dtype: T, like: weightsRef, sample: {normal: 1}, doc: The gradients.}
  - {name: expAvgsRef, type: tensors, access: update, dtype: float32, like: weightsRef, sample: {normal: 0.5}, doc: "The first moments, m."}
  - name: expAvgSqsRef
    type: tensors
    access: update
    dtype: float32
    like: weightsRef
    sample: {uniform: [0.01, 1]}
    doc: "The second moments, v."
  - name: stepsRef
    type: tensors
    access: update
    dtype: float32
    elements: 1
    one_per: weightsRef
    sample: {one_of: [0, 1, 7, 1000]}
    doc: The steps that each weight has taken. Whole numbers, from 0.
  - name: maxExpAvgSqsRefOptional
    type: tensors
    access: update
    dtype: float32
    like: weightsRef
    optional: {unless: amsgrad}
    sample: {uniform: [0.01, 1]}
    doc: "The largest second moments so far, vMax."
  - name: mastersRefOptional
    type: tensors
    access: update
    dtype: float32
    like: weightsRef
    master: true
    sample: {copy_of: weights}
    doc: The master weights.
  - {name: lr, type: tensor, dtype: float32, elements: 1, sample: 0.1, doc: The learning rate.}
  - {name: sumsOptional, type: tensor, dtype: float32, elements: 2, optional: true, sample: [40, 0], doc: "`aclnnMultiNorm` of all gradients."}
  - {name: gradScaleOptional, type: tensor, dtype: float32, elements: 1, optional: true, doc: The loss scale.}
  - {name: foundInfOptional, type: tensor, dtype: float32, elements: 1, optional: true, doc: Anything but 0 skips the step.}
  - {name: beta1, type: double, range: [0, 1], sample: 0.9, doc: The first moment's decay.}
  - {name: beta2, type: double, range: [0, 1], sample: 0.999, doc: The second moment's decay.}
  - {name: eps, type: double, finite: true, sample: 1.0e-3, doc: Added after the square root.}
  - {name: weightDecay, type: double, finite: true, sample: 0.3, doc: Decoupled weight decay.}
  - {name: amsgrad, type: bool, sample: false, doc: Divide by the largest second moment so far.}
  - {name: maximize, type: bool, sample: false, doc: Climb the gradient.}
  - {name: maxGradNorm, type: double, range: [0, .inf], sample: .inf, doc: The norm to clip to. Infinity for none.}
attributes:
  - {name: beta1, type: double}
  - {name: beta2, type: double}
  - {name: oneMinusBeta1, type: double, value: 1 - beta1}
  - {name: oneMinusBeta2, type: double, value: 1 - beta2}
  - {name: eps, type: double}
  - {name: amsgrad, type: bool}
  - {name: weightDecay, type: double}
  - {name: maximize, type: bool}
  - {name: maxGradNorm, type: double}
  - {name: hasSums, type: bool, value: "sumsOptional != nullptr"}
  - {name: hasGradScale, type: bool, value: "gradScaleOptional != nullptr"}
  - {name: hasFoundInf, type: bool, value: "foundInfOptional != nullptr"}
constraints:
  - rule: A finite `maxGradNorm` needs `sumsOptional`.
    check: if (std::isfinite(maxGradNorm)) check.Present("sumsOptional", sumsOptional, " with a finite maxGradNorm")
  - rule: Neither beta is 1.
    check: >-
      if (beta1 == 1 || beta2 == 1) check.Refuse(std::string(beta1 == 1 ? "beta1" : "beta2") + " is 1, but must be less")

functions:
  multi_adam_w: {}
optimizer: true
tolerance: {float32: 8, float16: 0.5, bfloat16: 0.5}
cases:
  - {name: scalar, shapes: [[]]}
  - {name: empty, shapes: [[0], [3, 0]]}
  - {name: odd_sizes, shapes: [[1], [7], [0], [15], [17], [3, 43], [257]]}
  - {name: no_controls, shapes: [[33], [4099]], set: {sums: null, maximize: true}}
  - {name: unscaled_and_clipped, shapes: [[33], [4099]], set: {grad_scale: 4, found_inf: 0, max_grad_norm: 0.5}}
  - {name: under_the_clip, shapes: [[33]], set: {grad_scale: 4, max_grad_norm: 2}}
  - {name: skipped_by_flag, shapes: [[33], [4099]], set: {found_inf: 1}}
  - {name: skipped_by_norm, shapes: [[33], [4099]], set: {sums: [0, .nan]}}
  - {name: skipped_by_infinite_norm, shapes: [[33]], set: {sums: [0, .inf]}}
  - {name: skipped_by_plain_sum, shapes: [[33]], set: {sums: [.inf, 0], max_grad_norm: 1}}
  - {name: skipped_by_any_flag, shapes: [[33]], set: {found_inf: -0.5, sums: null}}
  - {name: huge_norm, shapes: [[33]], set: {grads: {normal: 1.0e+4}, sums: [1.0e+30, 1.0e-20], max_grad_norm: 1.0e+11}}
  - {name: tiny_norm, shapes: [[33]], set: {sums: [1.0e-12, 0], max_grad_norm: 1.5e-6}}
  - {name: unscaled_without_norm, shapes: [[33]], set: {grad_scale: 4, sums: null}}
  - {name: masters_kept, shapes: [[33], [4099]], set: {masters: {normal: 1}, weights: {copy_of: masters}}}
  - {name: masters_outdated, shapes: [[33], [4099]], set: {masters: {normal: 1}}}
  - {name: every_core, shapes: [[5], [301, 1003], [77], [50003], [64, 64]]}
  - {name: strided, shapes: [[5, 67], [9]], layout: strided}
  - {name: first_step, shapes: [[257]], set: {steps: 0, exp_avgs: 0, exp_avg_sqs: 0}}
  - {name: late_steps, shapes: [[33], [33], [33]], set: {steps: [9999, 123456, 16777216], beta2: 0.9999}}
  - {name: amsgrad, shapes: [[33], [4099]], set: {amsgrad: true}}
  - {name: special_values, shapes: [[33], [4099]], special: true, set: {amsgrad: true}}
  - name: several_steps
    shapes: [[33], [5, 67]]
    calls: 4
    set: {steps: 0, lr: {uniform: [0.01, 0.1]}, grad_scale: {uniform: [1, 16]}, max_grad_norm: 1}
  - {name: several_steps_with_new_attributes, shapes: [[33]], calls: 3, set: {weight_decay: {uniform: [0, 0.5]}}}
  - name: training
    shapes: [[768], [33, 129]]
    set:
      masters: {normal: 0.02, decades: 2}
      weights: {copy_of: masters}
      grads: {normal: 60, decades: 5}
      exp_avgs: {normal: 3.0e-4, decades: 5}
      exp_avg_sqs: {uniform: [0, 1.0e-6], decades: 10}
      steps: 2000
      lr: 3.0e-5
      eps: 1.0e-8
      weight_decay: 0.1
      grad_scale: 65536
      sums: [1.0e+10, 0]
      max_grad_norm: 1
verify:
  random:
    set:
      lr: {one_of: [0, 1.0e-3, {uniform: [0, 0.2]}]}
      grad_scale: {one_of: [1, 3, 1024]}
      found_inf: {one_of: [0, 0, 0, 1]}
      max_grad_norm: {uniform: [0.1, 10]}
      weight_decay: {one_of: [0, {uniform: [0, 0.5]}]}
      beta1: {one_of: [0, {uniform: [0.5, 0.99]}]}
      beta2: {one_of: [0, 0.9999, {uniform: [0.5, 0.99]}]}
      eps: {one_of: [1.0e-8, 0.1]}
