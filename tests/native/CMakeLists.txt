add_library(check_main OBJECT check_main.cpp)
target_include_directories(check_main PUBLIC .)

# The tests find OpenBLAS as a user's program does, through the flags of `ascendstep config`.
if(NOT ASCENDSTEP_BLAS AND NOT CMAKE_CROSSCOMPILING)
  execute_process(COMMAND ${Python_EXECUTABLE} -B -c "from ascendstep import paths; print(paths.find_blas() or '', end='')"
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/python OUTPUT_VARIABLE ASCENDSTEP_BLAS)
endif()
if(ASCENDSTEP_BLAS)
  cmake_path(GET ASCENDSTEP_BLAS PARENT_PATH blas_folder)
  add_link_options(LINKER:--disable-new-dtags,-rpath,${blas_folder})
endif()

# Each folder here is one suite of C++ tests.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
