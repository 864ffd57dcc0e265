# The host side of CANN: ACL, aclnn's descriptors and executor, and the op_host API.
# A library links host_common and one of host_sim and host_cpu.

file(GLOB common_sources CONFIGURE_DEPENDS acl/*.cpp aclnn/*.cpp op_host/*.cpp)
add_library(host_common OBJECT ${common_sources} ${PROJECT_SOURCE_DIR}/op_api/recent_error.cpp)
target_include_directories(host_common PUBLIC include ${PROJECT_SOURCE_DIR}/ascendc/include ${PROJECT_SOURCE_DIR}/sim/include
                                              ${PROJECT_SOURCE_DIR}/op_api ${PROJECT_SOURCE_DIR}/cpu/include)
target_link_libraries(host_common PUBLIC Threads::Threads blas ${CMAKE_DL_LIBS})

add_library(host_sim OBJECT backends/sim_devices.cpp backends/sim_memory.cpp)
target_link_libraries(host_sim PUBLIC host_common)

add_library(host_cpu OBJECT backends/cpu_memory.cpp backends/cpu_threads.cpp)
target_link_libraries(host_cpu PUBLIC host_common)
find_package(OpenMP COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  target_link_libraries(host_cpu PUBLIC OpenMP::OpenMP_CXX)
endif()

foreach(library host_common host_sim host_cpu)
  target_include_directories(${library} PRIVATE .)
  # The files are small and share their standard headers, so they compile much faster together.
  set_target_properties(${library} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
endforeach()

install(DIRECTORY include/ DESTINATION ${NATIVE_DIR}/include)
