# CANN has a header for each part of Ascend C, under several names. Here each stands for kernel_operator.h.
set(aliases
  kernel_basic_intf.h kernel_common.h kernel_log.h kernel_operator_intf.h kernel_tensor.h kernel_tpipe.h kernel_type.h
  kernel_utils.h kernel_vec_intf.h basic_api/kernel_basic_intf.h basic_api/kernel_vec_intf.h
  impl/dav_c220/kernel_operator_reg_others_impl.h utils/debug/asc_assert.h utils/debug/asc_printf.h
  std/algorithm.h utils/std/algorithm.h utils/std/type_traits.h
  lib/pad/kernel_operator_pad_intf.h lib/sigmoid/kernel_operator_sigmoid_intf.h)
foreach(part atomic block_sync common data_copy dump_tensor scalar sys_var vec_binary vec_binary_scalar vec_brcb
        vec_cmpsel vec_duplicate vec_gather vec_reduce vec_transpose vec_unary vec_vconv)
  list(APPEND aliases kernel_operator_${part}_intf.h basic_api/kernel_operator_${part}_intf.h)
endforeach()
set(routines activation/geglu activation/gelu activation/sigmoid activation/silu activation/softmax activation/softmaxgrad
  activation/swiglu activation/swish index/arithprogression pad/broadcast reduce/mean reduce/reduce reduce/sum sort/sort)
foreach(routine acos acosh asin asinh atan atanh axpy ceil clamp cos cosh cumsum erf erfc exp floor fmod frac lgamma log
        power round sign sin sinh tan tanh trunc xor)
  list(APPEND aliases lib/math/kernel_operator_${routine}_intf.h)
  list(APPEND routines math/${routine})
endforeach()
# A routine's host side has a header too, which stands for tiling_api.h.
set(host_aliases tiling/broadcast/broadcast_tiling.h)
foreach(routine ${routines})
  list(APPEND aliases lib/${routine}.h adv_api/${routine}.h)
  foreach(folder lib adv_api tiling)
    list(APPEND host_aliases ${folder}/${routine}_tiling.h ${folder}/${routine}_tiling_intf.h)
  endforeach()
endforeach()

set(ALIAS_DIR ${CMAKE_BINARY_DIR}/aliases)
foreach(alias ${aliases})
  file(CONFIGURE OUTPUT ${ALIAS_DIR}/${alias} CONTENT "#include \"kernel_operator.h\"\n")
endforeach()
foreach(alias ${host_aliases})
  file(CONFIGURE OUTPUT ${ALIAS_DIR}/${alias} CONTENT "#include \"tiling/tiling_api.h\"\n")
endforeach()
install(DIRECTORY ${ALIAS_DIR}/ DESTINATION ${NATIVE_DIR}/include)
