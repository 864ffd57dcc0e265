# One source, compiled for the simulator and for the unchecked core of device `cpu`.
add_library(unchecked_twin OBJECT twin_kernels.cpp)
target_link_libraries(unchecked_twin PRIVATE unchecked_api)
target_compile_definitions(unchecked_twin PRIVATE TWIN_KERNELS=kUncheckedKernels)

add_executable(matmul_tests test_products.cpp test_rules.cpp test_tiled_products.cpp test_tiling.cpp test_unchecked.cpp
                            twin_kernels.cpp)
target_compile_definitions(matmul_tests PRIVATE TWIN_KERNELS=kCheckedKernels)
target_link_libraries(matmul_tests PRIVATE check_main ascendc_sim host_common host_cpu unchecked_twin unchecked_core
                                           loops_portable)
target_include_directories(matmul_tests PRIVATE ${PROJECT_SOURCE_DIR}/host)
target_link_libraries(matmul_tests PRIVATE operator_includes)
set_source_files_properties(test_tiled_products.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(target unchecked_twin matmul_tests)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
set_target_properties(matmul_tests PROPERTIES UNITY_BUILD ON)

# A cross build has no BLAS unless it is given one.
if(ASCENDSTEP_BLAS OR NOT CMAKE_CROSSCOMPILING)
  add_test(NAME matmul COMMAND matmul_tests)
  set_tests_properties(matmul PROPERTIES ENVIRONMENT OMP_NUM_THREADS=3)
endif()
