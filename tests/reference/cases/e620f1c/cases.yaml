version: 1
cases:
- name: random_4
  op: multi_sgd
  dtype: float32
  shapes:
  - []
  - [3, 9]
  seed: 307438289
  layout: strided
  special: false
  set: {grad_scale: 1, dampening: 0}
- name: random_16
  op: multi_adam_w
  dtype: float32
  shapes:
  - [1, 1]
  - [1, 30]
  seed: 13461877
  layout: offset
  special: true
  set: {weight_decay: 0.1403}
- name: random_2
  op: shampoo_statistics
  dtype: float32
  shapes:
  - [3, 1]
  - [1, 1]
  seed: 1093274373
  layout: offset
  special: false
  set: {}
- name: random_11
  op: multi_norm
  dtype: float16
  shapes:
  - [19]
  - [2, 9]
  seed: 2040840413
  layout: dense
  special: false
  set: {}
- name: random_3
  op: inverse_fourth_root
  dtype: float32
  shapes:
  - [1, 1]
  - [1, 1]
  seed: 1778420223
  layout: offset
  special: false
  set:
    statistics:
      positive_definite: 100
      shape: [rows]
    ridges: -1
- name: random_1
  op: shampoo_smooth
  dtype: float32
  shapes:
  - []
  - [3, 2]
  - [1, 5, 1, 1]
  seed: 1307254949
  layout: dense
  special: false
  set: {squares: null, scale: 1}
- name: random_2
  op: shampoo_update
  dtype: float32
  shapes:
  - [4, 3]
  - [1, 1]
  seed: 1519366600
  layout: dense
  special: false
  set:
    right_roots:
      normal: 1
      shape: [columns]
    decays: 0
- name: random_0
  op: dropout_do_mask
  dtype: bfloat16
  shape: [1, 2]
  seed: 2112900643
  layout: strided
  special: false
  set: {}
- name: random_0
  op: dropout_gen_mask_v2
  dtype: float32
  shape: [1, 1, 1, 1, 1, 1, 1]
  seed: 425498832
  layout: dense
  special: false
  set: {seed: 1234}
- name: random_13
  op: multi_mp_sgd_update
  dtype: float32
  shapes:
  - [1, 1, 1, 1, 1, 1]
  - [19]
  seed: 600307611
  layout: dense
  special: true
  set: {wds: 0, clip_gradient: 0}
- name: random_8
  op: multi_mp_sgd_mom_update
  dtype: float32
  shapes:
  - [5]
  - [3, 6]
  seed: 455765835
  layout: dense
  special: false
  set: {momentum: 0.3807, rescale_grad: 0.06763}
- name: random_0
  op: apply_adam_w
  dtype: float32
  shape: [2]
  seed: 678917632
  layout: offset
  special: false
  set: {weight_decay: 0.2118, eps: 0.1, amsgrad: true, maximize: true}
- name: drawn_scale
  op: shampoo_smooth
  dtype: float32
  shapes:
  - [3, 2]
  - [4, 2]
  seed: 5
  layout: dense
  special: false
  set:
    scale:
      uniform: [0.5, 1]
- name: drawn_decay
  op: shampoo_statistics
  dtype: float32
  shapes:
  - [3, 2]
  - [4, 2]
  seed: 5
  layout: dense
  special: false
  set:
    decay:
      uniform: [0.5, 1]
- name: drawn_decays
  op: shampoo_update
  dtype: float32
  shapes:
  - [3, 2]
  - [4, 2]
  seed: 5
  layout: dense
  special: false
  set:
    decays:
      uniform: [0.5, 1]
- name: drawn_scales
  op: inverse_fourth_root
  dtype: float32
  shapes:
  - [3, 3]
  - [4, 4]
  seed: 5
  layout: dense
  special: false
  set: {}
