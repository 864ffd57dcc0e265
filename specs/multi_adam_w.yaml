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
  - A new attribute needs a new plan. If the betas or the decay follow a schedule, give `optionsOptional`, which is read on the device
    and is not checked. Subtract the betas from 1 in double precision.
  - In `ops` the lists may have any length and mix dtypes. A float32 weight's master is not touched, and may be `None`.

groups: [step, controls, adam_w]
parameters:
  - weightsRef
  - grads
  - {name: expAvgsRef, type: tensors, access: update, dtype: float32, like: weightsRef, sample: {normal: 0.5}, doc: "The first moments, m."}
  - name: expAvgSqsRef
    type: tensors
    access: update
    dtype: float32
    like: weightsRef
    sample: {uniform: [0.01, 1]}
    doc: "The second moments, v."
  - stepsRef
  - name: maxExpAvgSqsRefOptional
    type: tensors
    access: update
    dtype: float32
    like: weightsRef
    optional: {unless: amsgrad}
    sample: {uniform: [0.01, 1]}
    doc: "The largest second moments so far, vMax."
  - mastersRefOptional
  - lr
  - sumsOptional
  - gradScaleOptional
  - foundInfOptional
  - optionsOptional
  - beta1
  - beta2
  - eps
  - weightDecay
  - {name: amsgrad, type: bool, default: false, sample: false, doc: Divide by the largest second moment so far.}
  - maximize
  - maxGradNorm

functions:
  multi_adam_w: {positional: [beta1, beta2, eps, weightDecay]}
cases:
  - {name: first_step, shapes: [[257]], set: {steps: 0, exp_avgs: 0, exp_avg_sqs: 0}}
  - {name: late_steps, shapes: [[33], [33], [33]], set: {steps: [9999, 123456, 16777216], beta2: 0.9999}}
  - {name: options_on_the_device, shapes: [[33], [4099]], set: {options: [0.75, 0.9999, 0.25, 1.0e-4, 0.1, 0.2]}}
  - {name: amsgrad, shapes: [[33], [4099]], set: {amsgrad: true}}
  - {name: special_values, shapes: [[33], [4099]], special: true, set: {amsgrad: true}}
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
