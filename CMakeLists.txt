cmake_minimum_required(VERSION 3.20)
project(ascendstep LANGUAGES CXX)

option(ASCENDSTEP_TESTS "Build the C++ tests" OFF)
option(ASCENDSTEP_SANITIZE "Build with ASan and UBSan" OFF)
option(ASCENDSTEP_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

# A fused multiply-add would round once where the chip rounds twice.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno $<$<BOOL:${ASCENDSTEP_WERROR}>:-Werror>)
if(ASCENDSTEP_SANITIZE)
  # With the sanitizers, optimising one inlined SIMD kernel takes minutes.
  add_compile_options(-O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(Threads REQUIRED)

# Matches python/ascendstep/paths.py.
set(NATIVE_DIR ascendstep/_native)

include(cmake/generate.cmake)
add_subdirectory(host/blas)
add_subdirectory(sim)
add_subdirectory(host)
include(cmake/libraries.cmake)
include(cmake/cann.cmake)
# A Python without the sanitizers' runtime could not load it.
if(NOT ASCENDSTEP_SANITIZE AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|aarch64")
  add_subdirectory(sim/toolkit)
endif()

if(ASCENDSTEP_TESTS)
  enable_testing()
  add_subdirectory(tests/native)
endif()
