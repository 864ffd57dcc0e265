add_library(runtime_tests OBJECT operators.cpp executor_test.cpp runtime_test.cpp)
target_link_libraries(runtime_tests PUBLIC host_common check_main)

add_executable(runtime_sim_test sim_test.cpp)
target_link_libraries(runtime_sim_test PRIVATE runtime_tests host_common host_sim ascendc_sim check_main)
add_test(NAME runtime_sim COMMAND runtime_sim_test)
set_tests_properties(runtime_sim PROPERTIES ENVIRONMENT "ASCENDSTEP_SIM_DEVICES=2;ASCENDSTEP_SIM_MEMORY=100000000")

add_executable(runtime_cpu_test cpu_test.cpp)
target_link_libraries(runtime_cpu_test PRIVATE runtime_tests host_common host_cpu check_main)
target_compile_definitions(runtime_cpu_test PRIVATE $<$<BOOL:${CMAKE_CROSSCOMPILING}>:ASCENDSTEP_EMULATED>)
add_test(NAME runtime_cpu COMMAND runtime_cpu_test)
set_tests_properties(runtime_cpu PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=3;OMP_THREAD_LIMIT=2")

# Tests gain nothing from optimisation, and compile in half the time without it.
foreach(target runtime_tests runtime_sim_test runtime_cpu_test)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
set_target_properties(runtime_tests PROPERTIES UNITY_BUILD ON)
