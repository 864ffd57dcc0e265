# BLAS is opened at run time. python/ascendstep/paths.py finds it.
add_library(blas STATIC blas.cpp)
target_include_directories(blas PUBLIC .)
target_link_libraries(blas PRIVATE ${CMAKE_DL_LIBS})
