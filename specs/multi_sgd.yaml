version: 1
aclnn: aclnnMultiSgd
header: aclnn_multi_sgd.h
summary: A whole SGD step on many tensors, with unscaling, clipping and skipping decided on the device.
description: |
  PyTorch's SGD, in float32. Skipping, the gradient g and the master weight w are as in `aclnnMultiAdamW`. Then:

      g    = g + weightDecay * w
      m    = g if step is 0, else momentum * m + (1 - dampening) * g
      w    = w - lr * (g if momentum is 0, g + momentum * m under nesterov, else m)
      step = step + 1

  - With a `momentum` of 0 the momenta are not touched.
  - `optionsOptional` serves schedules, as in `aclnnMultiAdamW`. With it, the momenta are used whenever they are given.
  - `aclnnMultiMpSgdUpdate` is MXNet's form, whose momenta hold the learning rate. The two differ once the rate changes.

groups: [step, controls]
parameters:
  - weightsRef
  - grads
  - stepsRef
  - name: momentaRefOptional
    type: tensors
    access: update
    dtype: float32
    like: weightsRef
    optional: true
    sample: {normal: 0.5}
    doc: "The momenta, m."
  - mastersRefOptional
  - lr
  - sumsOptional
  - gradScaleOptional
  - foundInfOptional
  - name: optionsOptional
    type: tensor
    dtype: float32
    elements: 3
    optional: true
    doc: "momentum, 1 - dampening and weightDecay, which then replace those parameters."
  - {name: momentum, type: double, finite: true, default: 0.0, sample: 0.9, doc: The momenta's decay.}
  - {name: dampening, type: double, finite: true, default: 0.0, sample: 0.2, doc: The share of the gradient that the momenta leave out.}
  - {name: weightDecay, type: double, finite: true, default: 0.0, sample: 0.3, doc: The L2 penalty.}
  - {name: nesterov, type: bool, default: false, sample: false, doc: Look ahead along the momenta.}
  - maximize
  - maxGradNorm
attributes:
  - {name: hasMomentum, type: bool, value: "optionsOptional != nullptr ? momentaRefOptional != nullptr : momentum != 0"}
  - {name: oneMinusDampening, type: double, value: 1 - dampening}
constraints:
  - rule: A `momentum` other than 0 needs `momentaRefOptional`.
    check: if (momentum != 0) check.Present("momentaRefOptional", momentaRefOptional, " unless momentum is 0")

functions:
  multi_sgd: {positional: [momentum, dampening, weightDecay, nesterov]}
cases:
  - {name: plain, shapes: [[33], [4099]], set: {momenta: null, momentum: 0, weight_decay: 0}}
  - {name: first_step, shapes: [[257], [33]], set: {steps: [0, 1]}}
  - {name: options_on_the_device, shapes: [[33], [4099]], set: {options: [0.5, 0.7, 0.1], momentum: 0, steps: 1}}
  - {name: options_without_momenta, shapes: [[33]], set: {options: [0.5, 0.7, 0.1], momentum: 0, momenta: null}}
  - {name: nesterov, shapes: [[33], [4099]], set: {nesterov: true, dampening: 0}}
  - {name: special_values_without_decay, shapes: [[257]], special: true, set: {weight_decay: 0}}
  - {name: several_steps_with_new_attributes, shapes: [[33]], calls: 3, set: {weight_decay: {uniform: [0, 0.5]}}}
  - name: training
    shapes: [[768], [33, 129]]
    set:
      masters: {normal: 0.02, decades: 2}
      weights: {copy_of: masters}
      grads: {normal: 60, decades: 5}
      momenta: {normal: 3.0e-3, decades: 5}
      steps: 2000
      lr: 0.01
      dampening: 0
      weight_decay: 1.0e-4
      grad_scale: 65536
      sums: [1.0e+10, 0]
      max_grad_norm: 1
verify:
  random:
    set:
      weight_decay: {one_of: [0, {uniform: [0, 0.5]}]}
      momentum: {one_of: [0, {uniform: [0, 1]}]}
      dampening: {one_of: [0, {uniform: [0, 1]}]}
