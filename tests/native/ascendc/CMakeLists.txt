add_executable(ascendc_tests test_races.cpp test_deadlocks.cpp test_memory.cpp test_traps.cpp test_instructions.cpp
                             test_casts.cpp test_routines.cpp test_reports.cpp)
target_link_libraries(ascendc_tests PRIVATE ascendc_sim check_main)
# These kernels are tiny, and there are many: compiling them is what takes the time.
target_compile_options(ascendc_tests PRIVATE -O0)
set_target_properties(ascendc_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_test(NAME ascendc COMMAND ascendc_tests)
