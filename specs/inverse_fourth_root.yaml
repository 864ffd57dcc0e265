version: 1
aclnn: aclnnInverseFourthRoot
header: aclnn_inverse_fourth_root.h
summary: The inverse fourth roots of many symmetric positive definite matrices, from matrix products alone.
description: |
  For each matrix A, with B = scale * A + eps * I and its Frobenius norm |B|:

      root = (B + ridge * |B| * I)^(-1/4)

  Each tensor is a diagonal [n], a matrix [n, n], or a stack of blocks [count, n, width] as in `aclnnShampooStatistics`.

  Float32 cannot tell a tiny eigenvalue from a negative one, on which the iteration diverges. So the kernel tries the ridges
  0, 1e-6, 1e-5, ..., 0.1 in turn, from the one below the last that it used, and writes the first that converges to `ridgesRef`.
  If none does, or B is zero or not finite, the root stays as it was and the ridge is -1.

  Where `due` is 0 the root stays too, unless it is little more than eps^(-1/4) I and the statistic has since outgrown `eps`. Such
  a root comes from a zero gradient, and would make the next steps far too long. With q = eps^(1/4):

  - A matrix of n rows is refreshed early if q * trace(root) > n - 0.16 and scale * trace(A) > 15 * eps.
  - An element of a diagonal is refreshed early if q * root > 0.84 and its new root has q * root < 0.5.

  In either case:

  - A diagonal takes no ridge. Its elements count as at least 2^-126.
  - The error, relative to the largest element, is up to about 1e-7 times the condition number.

groups: [skip]
dtypes: [float32]
matrix_unit: true
parameters:
  - {name: statistics, type: tensors, dtype: T, sample: {positive_definite: 100, shape: [rows, rows]}, doc: The matrices.}
  - {name: rootsRef, type: tensors, access: update, dtype: float32, like: statistics, sample: 0, doc: Their roots.}
  - name: ridgesRef
    type: tensors
    access: update
    dtype: float32
    one_per: statistics
    sample: {value: 0, shape: [1]}
    doc: The ridge of each matrix. Start with zeros.
  - {name: scales, type: tensors, dtype: float32, elements: 1, one_per: statistics, default: 1.0, sample: {uniform: [0.5, 2]}, doc: Multiply the matrices.}
  - name: dueOptional
    type: tensors
    dtype: float32
    elements: 1
    one_per: statistics
    optional: true
    doc: Anything but 0 asks for new roots. Without the list, all are due.
  - skipOptional
  - {name: eps, type: double, range: [0, .inf], finite: true, default: 0.0, sample: 0.01, doc: Is added to their diagonals.}
constraints:
  - rule: A matrix has at most 8192 rows. `ridgesRef` has an element for each matrix, and one for a diagonal.
    check: CheckRidges(check, statisticsOperand, ridgesRefOperand)
    header: shampoo_sides.h

cores: matmul
tiling:
  header: matrix/matrix_tiling.h
  # A tensor is `counts` stacks of `sides` rows, each cut into matrices of `widths` rows. A diagonal has width 0.
  fields:
    - MatrixTiling matrix
    - int64_t tensors
    # A matrix with a longer side is spread over all the cores.
    - int64_t longestUnspread
    - int64_t counts[kMaxListLength]
    - int64_t sides[kMaxListLength]
    - int32_t widths[kMaxListLength]
functions:
  inverse_fourth_root: {positional: [eps, scales], returns: [rootsRef, ridgesRef]}
tolerance: {float32: 128}
cases:
  - {name: odd_sizes, shapes: [[1], [2], [15], [0], [16], [17], [65]]}
  - {name: diagonals, shapes: [[1], [2051], [9]], set: {statistics: {positive_definite: 1.0e+6, shape: [rows]}}}
  - {name: tiny, shapes: [[9], [33]], set: {scales: 1.0e-24, eps: 0}}
  - {name: huge, shapes: [[9], [33]], set: {scales: 1.0e+30}}
  - {name: ridge_steps_down, shapes: [[9], [33]], set: {ridges: 0.001}}
  - {name: negative_is_kept, shapes: [[9], [33]], set: {scales: -1, roots: 7}}
  - {name: skipped, shapes: [[9], [33]], set: {skip: 1, roots: 7}}
  - {name: some_due, shapes: [[9], [33], [5]], set: {due: [1, 0, 1], skip: 0, roots: 0.5, ridges: 0.001}}
  - {name: refreshed_early, shapes: [[9], [33]], set: {due: 0, eps: 1.0e-4, roots: 10}}
  - {name: still_below_eps, shapes: [[9], [33]], set: {due: 0, eps: 1.0e-4, roots: 10, scales: 1.0e-8}}
  - name: diagonal_refreshed_early
    shapes: [[4]]
    set:
      statistics: {value: [1, 1, 1.0e-4, 0], shape: [4]}
      roots: {value: [10, 5, 10, 10], shape: [4]}
      due: 0
      eps: 1.0e-4
  - name: blocks
    shapes: [[5]]
    set:
      statistics: {value: [4, 1, 1, 3, 9, 0, 2, -1, -1, 2, 1, 0], shape: [2, 3, 2]}
      roots: 7
      ridges: {value: 0, shape: [4]}
  - {name: many_cores, shapes: [[257], [48], [31], [64], [100]]}
  - {name: spread_over_cores, shapes: [[520], [9]], set: {ridges: 0.001}}
  - {name: strided, shapes: [[5], [19]], layout: strided}
  - name: training
    shapes: [[48], [96]]
    set: {statistics: {positive_definite: 1.0e+6, shape: [rows, rows]}, scales: 1.0e-12, eps: 1.0e-14}
  - {name: nearly_identity, shapes: [[4], [17], [32]], set: {statistics: {positive_definite: 2.5, shape: [rows, rows]}, eps: 0}}
  - {name: mostly_eps, shapes: [[9], [33]], set: {eps: 100, ridges: 0.01}}
  - name: indefinite
    shapes: [[9], [9], [9]]
    set:
      roots: 7
      statistics:
        - {positive_definite: 100, lowest: -0.05, shape: [rows, rows]}
        - {positive_definite: 100, lowest: -5, shape: [rows, rows]}
        - {positive_definite: 100, lowest: -50, shape: [rows, rows]}
  - {name: not_finite, shapes: [[2], [2]], set: {roots: 7, scales: [.inf, .nan]}}
  - {name: norm_overflows, shapes: [[2]], set: {roots: 7, statistics: {value: [1, 1.0e+30, 1.0e+30, 1], shape: [2, 2]}}}
  - {name: zero_diagonal, shapes: [[9]], set: {statistics: {value: 0, shape: [rows]}, eps: 0, ridges: 0.01}}
  - {name: ridge_at_the_top, shapes: [[8], [1]], set: {statistics: {positive_definite: 1.2, shape: [rows, rows]}, eps: 0, ridges: 3}}
  - {name: trace_overflows, shapes: [[33]], set: {scales: 1.0e+36}}
  - name: many_iterations
    shapes: [[3]]
    set: {statistics: {value: [1, 0, 0, 0, 0.5, 0, 0, 0, 1.0e-20], shape: [3, 3]}, eps: 0}
  - {name: nearly_blank, shapes: [[9], [9]], set: {due: 0, eps: 1.0e-4, roots: [9.5, 10], scales: 1.0e-4}}
  - name: last_element_refreshed_early
    shapes: [[8], [8], [8]]
    set:
      statistics: [{value: 1, shape: [8]}, {value: 1, shape: [8]}, {value: 1.0e-4, shape: [8]}]
      roots: [10, 5, 10]
      ridges: 0.01
      due: 0
      eps: 1.0e-4
  - {name: several_steps, shapes: [[9], [17]], calls: 3, set: {ridges: 0.01}}
verify:
  scale: tensor
  nudge: 32
  outputs: {ridges: 0}
  random:
    largest_side: 130
    special: false
    set: {eps: 0, statistics: {positive_definite: 100, shape: [rows]}, ridges: {one_of: [1.0e-6, 0.01, -1]}}
