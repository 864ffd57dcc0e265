# The same tile kernels, compiled for the simulator and for each instruction set of device `cpu`.
add_library(simd_tests OBJECT test_tiles.cpp tile_kernels.cpp quantize.cpp)
target_link_libraries(simd_tests PRIVATE check_main ascendc_sim operator_includes)
target_compile_options(simd_tests PRIVATE -O0)
set_target_properties(simd_tests PROPERTIES UNITY_BUILD ON)

foreach(instruction_set ${cpu_instruction_sets})
  # This one is optimised as in a release, so that the calls that remain in it can be listed.
  add_library(quantize_${instruction_set} OBJECT quantize.cpp)
  target_compile_options(quantize_${instruction_set} PRIVATE -O2 -fno-sanitize=all)
  add_library(tiles_${instruction_set} OBJECT tile_kernels.cpp)
  target_compile_options(tiles_${instruction_set} PRIVATE -O0 -fno-sanitize=all)
  foreach(target quantize_${instruction_set} tiles_${instruction_set})
    target_link_libraries(${target} PRIVATE simd_api)
    target_compile_options(${target} PRIVATE ${flags_${instruction_set}})
  endforeach()

  # The portable objects come first, so that the linker takes their copies of inline functions.
  add_executable(simd_tests_${instruction_set} ${PROJECT_SOURCE_DIR}/cpu/instruction_set.cpp)
  target_link_libraries(simd_tests_${instruction_set} PRIVATE
    simd_tests check_main ascendc_sim host_common host_cpu unchecked_core loops_portable
    tiles_${instruction_set} quantize_${instruction_set})
  add_test(NAME simd_${instruction_set} COMMAND simd_tests_${instruction_set})
  set_tests_properties(simd_${instruction_set} PROPERTIES
    ENVIRONMENT INSTRUCTION_SET=${instruction_set} SKIP_REGULAR_EXPRESSION "this processor lacks")

  # Every vector call that leaves the fast path hands an Operand to ascendc/src.
  add_test(NAME simd_path_${instruction_set} COMMAND ${CMAKE_NM} -Cu $<TARGET_OBJECTS:quantize_${instruction_set}>)
  set_tests_properties(simd_path_${instruction_set} PROPERTIES
    PASS_REGULAR_EXPRESSION OpenPipe FAIL_REGULAR_EXPRESSION Operand)
endforeach()
