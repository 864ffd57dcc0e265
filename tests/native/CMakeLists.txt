add_library(check_main OBJECT check_main.cpp)
target_include_directories(check_main PUBLIC .)

# Each folder here is one suite of C++ tests.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
