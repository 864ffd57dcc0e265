# The Ascend C API on simulated cores, with every rule checked.
file(GLOB sources CONFIGURE_DEPENDS checks/*.cpp timing/*.cpp ../ascendc/src/*.cpp)
add_library(ascendc_sim OBJECT ${sources})
target_include_directories(ascendc_sim PUBLIC include ../ascendc/include PRIVATE . checks ../ascendc/src)
target_link_libraries(ascendc_sim PUBLIC Threads::Threads blas)

# The Unified Buffer is bytes that are viewed as any type.
target_compile_options(ascendc_sim PRIVATE -fno-strict-aliasing -fno-trapping-math -fopenmp-simd
                       $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)

# The files share most of their headers, so they compile faster as one.
set_target_properties(ascendc_sim PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

install(DIRECTORY include/ ../ascendc/include/ DESTINATION ${NATIVE_DIR}/include)
include(../ascendc/aliases.cmake)
