# AdamW's numbers. op_kernel/step/adam_w_options.h reads them.
parameters:
  - name: optionsOptional
    type: tensor
    dtype: float32
    elements: 6
    optional: true
    doc: "beta1, beta2, 1 - beta1, 1 - beta2, eps and weightDecay, which then replace those parameters."
  - {name: beta1, type: double, range: [0, 1], default: 0.9, sample: 0.9, doc: The first moment's decay.}
  - {name: beta2, type: double, range: [0, 1], default: 0.999, sample: 0.999, doc: The second moment's decay.}
  - {name: eps, type: double, finite: true, default: 1.0e-8, sample: 1.0e-3, doc: Added after the square root.}
  - {name: weightDecay, type: double, finite: true, default: 0.01, sample: 0.3, doc: Decoupled weight decay.}
# These come from the doubles. In float32, 1 - 0.9999 is wrong in its fourth digit.
attributes:
  - {name: oneMinusBeta1, type: double, value: 1 - beta1}
  - {name: oneMinusBeta2, type: double, value: 1 - beta2}
constraints:
  - rule: Neither beta is 1.
    check: >-
      if (beta1 == 1 || beta2 == 1) check.Refuse(std::string(beta1 == 1 ? "beta1" : "beta2") + " is 1, but must be less")
verify:
  random:
    set:
      weight_decay: {one_of: [0, {uniform: [0, 0.5]}]}
      beta1: {one_of: [0, {uniform: [0.5, 0.99]}]}
      beta2: {one_of: [0, 0.9999, {uniform: [0.5, 0.99]}]}
      eps: {one_of: [1.0e-8, 0.1]}
