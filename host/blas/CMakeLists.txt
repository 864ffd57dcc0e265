# BLAS is opened at run time. A wheel finds it beside itself, and any other build where ASCENDSTEP_BLAS says.
add_library(blas STATIC blas.cpp)
target_include_directories(blas PUBLIC .)
target_link_libraries(blas PRIVATE ${CMAKE_DL_LIBS})

if(NOT SKBUILD AND NOT CMAKE_CROSSCOMPILING)
  find_file(ASCENDSTEP_BLAS libscipy_openblas.so PATHS ${Python_SITELIB}/scipy_openblas32/lib NO_DEFAULT_PATH
            DOC "The library of the package scipy-openblas32")
endif()
if(ASCENDSTEP_BLAS)
  target_compile_definitions(blas PRIVATE ASCENDSTEP_BLAS="${ASCENDSTEP_BLAS}")
endif()
