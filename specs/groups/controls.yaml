# Unscaling, clipping and skipping, decided on the device. op_kernel/step/step_controls.h reads them.
parameters:
  - {name: sumsOptional, type: tensor, dtype: float32, elements: 2, optional: true, sample: [40, 0], doc: "`aclnnMultiNorm` of all gradients."}
  - {name: gradScaleOptional, type: tensor, dtype: float32, elements: 1, optional: true, doc: The loss scale.}
  - {name: foundInfOptional, type: tensor, dtype: float32, elements: 1, optional: true, doc: Anything but 0 skips the step.}
  - {name: maximize, type: bool, default: false, sample: false, doc: Climb the gradient.}
  - {name: maxGradNorm, type: double, range: [0, .inf], default: .inf, sample: .inf, doc: The norm to clip to. Infinity for none.}
constraints:
  - rule: A finite `maxGradNorm` needs `sumsOptional`.
    check: if (std::isfinite(maxGradNorm)) check.Present("sumsOptional", sumsOptional, " with a finite maxGradNorm")
verify:
  random:
    set:
      grad_scale: {one_of: [1, 3, 1024]}
      found_inf: {one_of: [0, 0, 0, 1]}
      max_grad_norm: {uniform: [0.1, 10]}
