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
  - `aclnnMultiMpSgdUpdate` is MXNet's form, whose momenta hold the learning rate. The two differ once the rate changes.

dtypes: [float32, float16, bfloat16]
parameters:
  - {name: weightsRef, type: tensors, access: update, dtype: T, sample: {normal: 1}, doc: The weights.}
  - {name: grads, type: tensors, dtype: T, like: weightsRef, sample: {normal: 1}, doc: The gradients.}
  - name: stepsRef
    type: tensors
    access: update
    dtype: float32
    elements: 1
    one_per: weightsRef
    sample: {one_of: [0, 1, 7, 1000]}
    doc: The steps that each weight has taken. Whole numbers, from 0.
  - name: momentaRefOptional
    type: tensors
    access: update
    dtype: float32
    like: weightsRef
    optional: true
    sample: {normal: 0.5}
    doc: "The momenta, m."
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
  - {name: momentum, type: double, finite: true, sample: 0.9, doc: The momenta's decay.}
  - {name: dampening, type: double, finite: true, sample: 0.2, doc: The share of the gradient that the momenta leave out.}
  - {name: weightDecay, type: double, finite: true, sample: 0.3, doc: The L2 penalty.}
  - {name: nesterov, type: bool, sample: false, doc: Look ahead along the momenta.}
  - {name: maximize, type: bool, sample: false, doc: Climb the gradient.}
  - {name: maxGradNorm, type: double, range: [0, .inf], sample: .inf, doc: The norm to clip to. Infinity for none.}
attributes:
  - {name: hasMomentum, type: bool, value: momentum != 0}
  - {name: momentum, type: double}
  - {name: oneMinusDampening, type: double, value: 1 - dampening}
  - {name: nesterov, type: bool}
  - {name: weightDecay, type: double}
  - {name: maximize, type: bool}
  - {name: maxGradNorm, type: double}
  - {name: hasSums, type: bool, value: "sumsOptional != nullptr"}
  - {name: hasGradScale, type: bool, value: "gradScaleOptional != nullptr"}
  - {name: hasFoundInf, type: bool, value: "foundInfOptional != nullptr"}
constraints:
  - rule: A finite `maxGradNorm` needs `sumsOptional`.
    check: if (std::isfinite(maxGradNorm)) check.Present("sumsOptional", sumsOptional, " with a finite maxGradNorm")
  - rule: A `momentum` other than 0 needs `momentaRefOptional`.
    check: if (momentum != 0) check.Present("momentaRefOptional", momentaRefOptional, " unless momentum is 0")

functions:
  multi_sgd: {}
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
  - {name: skipped_by_plain_sum, shapes: [[33]], set: {sums: [-.inf, 0], max_grad_norm: 1}}
  - {name: skipped_by_any_flag, shapes: [[33]], set: {found_inf: -0.5, sums: null}}
  - {name: huge_norm, shapes: [[33]], set: {grads: {normal: 1.0e+4}, sums: [1.0e+30, 1.0e-20], max_grad_norm: 1.0e+11}}
  - {name: tiny_norm, shapes: [[33]], set: {sums: [1.0e-12, 0], max_grad_norm: 1.5e-6}}
  - {name: unscaled_without_norm, shapes: [[33]], set: {grad_scale: 4, sums: null}}
  - {name: masters_kept, shapes: [[33], [4099]], set: {masters: {normal: 1}, weights: {copy_of: masters}}}
  - {name: masters_outdated, shapes: [[33], [4099]], set: {masters: {normal: 1}}}
  - {name: every_core, shapes: [[5], [301, 1003], [77], [50003], [64, 64]]}
  - {name: strided, shapes: [[5, 67], [9]], layout: strided}
  - {name: plain, shapes: [[33], [4099]], set: {momenta: null, momentum: 0, weight_decay: 0}}
  - {name: first_step, shapes: [[257], [33]], set: {steps: [0, 1]}}
  - {name: nesterov, shapes: [[33], [4099]], set: {nesterov: true, dampening: 0}}
  - {name: special_values, shapes: [[33], [4099]], special: true}
  - {name: special_values_without_decay, shapes: [[257]], special: true, set: {weight_decay: 0}}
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
      lr: {one_of: [0, 1.0e-3, {uniform: [0, 0.2]}]}
      grad_scale: {one_of: [1, 3, 1024]}
      found_inf: {one_of: [0, 0, 0, 1]}
      max_grad_norm: {uniform: [0.1, 10]}
      weight_decay: {one_of: [0, {uniform: [0, 0.5]}]}
      momentum: {one_of: [0, {uniform: [0, 1]}]}
      dampening: {one_of: [0, {uniform: [0, 1]}]}
