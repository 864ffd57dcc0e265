# One library for device `sim`, and one for each instruction set of device `cpu`. Each holds a runtime and every
# operator, and binds to its own symbols, so that several of them and a real CANN can share a process.

file(GLOB host_sources CONFIGURE_DEPENDS op_host/*.cpp op_api/*.cpp)
# The runtime compiles this one.
list(FILTER host_sources EXCLUDE REGEX "/recent_error\\.cpp$")
set(generated_sources ${GENERATED_FILES})
list(FILTER generated_sources INCLUDE REGEX "\\.cpp$")
# Each kernel's generated entry point includes its handwritten header.
set(kernel_sources ${generated_sources})
list(FILTER kernel_sources INCLUDE REGEX "/op_kernel/[^/]+$")
list(REMOVE_ITEM generated_sources ${kernel_sources})

add_library(operator_includes INTERFACE)
target_include_directories(operator_includes INTERFACE
  op_kernel op_host op_api ${GENERATED_DIR}/include ${GENERATED_DIR}/op_kernel ${GENERATED_DIR}/op_host ${GENERATED_DIR}/sim)

# These files are small and share their headers, so they compile much faster together.
add_library(operators_host OBJECT ${host_sources} ${generated_sources})
target_link_libraries(operators_host PUBLIC host_common operator_includes)
set_target_properties(operators_host PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)

function(add_device_library name)
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE operators_host host_common ${ARGN})
  target_link_libraries(${name} INTERFACE operator_includes)
  target_include_directories(${name} INTERFACE $<TARGET_PROPERTY:host_common,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_options(${name} PRIVATE -Wl,-Bsymbolic $<$<NOT:$<BOOL:${ASCENDSTEP_SANITIZE}>>:-Wl,--no-undefined>)
  install(TARGETS ${name} LIBRARY DESTINATION ${NATIVE_DIR}/lib)
endfunction()

add_library(kernels_sim OBJECT ${kernel_sources} op_host/elementwise/splitter.cpp)
target_link_libraries(kernels_sim PRIVATE ascendc_sim host_common operator_includes)
add_device_library(ascendstep_sim kernels_sim ascendc_sim host_sim)

# Waking a thread costs far more than starting a core.
add_library(splitter_cpu OBJECT op_host/elementwise/splitter.cpp)
target_compile_definitions(splitter_cpu PRIVATE ASCENDSTEP_MIN_ELEMENTS_PER_CORE=16384)
target_link_libraries(splitter_cpu PRIVATE host_common operator_includes)

# The kernels whose specs say `matrix_unit` have no SIMD tiles, so they are compiled once for all instruction sets.
file(STRINGS ${GENERATED_DIR}/matrix_kernels.txt matrix_kernel_sources)
list(TRANSFORM matrix_kernel_sources PREPEND ${GENERATED_DIR}/)
set(simd_kernel_sources ${kernel_sources})
list(REMOVE_ITEM simd_kernel_sources ${matrix_kernel_sources})
# This kernel waits on each group's reductions and divisions. For x86, GCC moves other work into those gaps only if asked.
set_source_files_properties(${GENERATED_DIR}/op_kernel/ascendstep_multi_compact_adam_w.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")

# The names differ from the simulator's so that a test can link both, and compare them.
add_library(unchecked_api INTERFACE)
target_include_directories(unchecked_api INTERFACE ascendc/include op_kernel ${GENERATED_DIR}/op_kernel)
target_compile_definitions(unchecked_api INTERFACE ASCENDSTEP_UNCHECKED
  AscendC=UncheckedAscendC ascendstep=unchecked half=unchecked_half bfloat16_t=unchecked_bfloat16_t)
target_compile_options(unchecked_api INTERFACE -fvisibility=hidden)

# Integers wrap on the chip.
add_library(simd_api INTERFACE)
target_link_libraries(simd_api INTERFACE unchecked_api)
target_include_directories(simd_api INTERFACE cpu/simd)
target_compile_definitions(simd_api INTERFACE ASCENDSTEP_SIMD)
target_compile_options(simd_api INTERFACE -fwrapv)

function(add_unchecked_part name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE unchecked_api blas)
  target_include_directories(${name} PRIVATE cpu/core ascendc/src cpu/include)
  target_compile_options(${name} PRIVATE $<TARGET_PROPERTY:ascendc_sim,COMPILE_OPTIONS>)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Of ascendc/src, only the loops that compute gain from an instruction set.
set(loop_sources ascendc/src/arithmetic.cpp ascendc/src/casts.cpp)
file(GLOB unchecked_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ascendc/src/*.cpp cpu/core/*.cpp)
list(REMOVE_ITEM unchecked_sources ${loop_sources})
add_unchecked_part(unchecked_core ${unchecked_sources} ${matrix_kernel_sources})
set_source_files_properties(${matrix_kernel_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Each instruction set has a library to itself. In a shared one, the linker could pick the AVX-512 copy of an inline
# function for everybody.
function(add_cpu_library instruction_set)
  add_library(kernels_${instruction_set} OBJECT ${simd_kernel_sources})
  target_link_libraries(kernels_${instruction_set} PRIVATE simd_api)
  target_compile_options(kernels_${instruction_set} PRIVATE ${ARGN})
  add_unchecked_part(loops_${instruction_set} ${loop_sources})
  target_compile_options(loops_${instruction_set} PRIVATE ${ARGN})
  add_device_library(ascendstep_cpu_${instruction_set}
    kernels_${instruction_set} loops_${instruction_set} unchecked_core splitter_cpu host_cpu)
  # Of these libraries, the C++ tests load only the portable one.
  if(ASCENDSTEP_SANITIZE AND ARGN)
    set_target_properties(kernels_${instruction_set} loops_${instruction_set} ascendstep_cpu_${instruction_set}
      PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

set(cpu_instruction_sets portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND cpu_instruction_sets avx2 avx512)
  set(flags_avx2 -mavx2 -mf16c)
  set(flags_avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mf16c)
endif()
foreach(instruction_set ${cpu_instruction_sets})
  add_cpu_library(${instruction_set} ${flags_${instruction_set}})
endforeach()
target_sources(ascendstep_cpu_portable PRIVATE cpu/instruction_set.cpp cpu/prefetch.cpp)
