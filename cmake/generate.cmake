# Runs the generator while configuring, since it also decides which files there are to compile.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)

set(GENERATED_DIR ${CMAKE_BINARY_DIR}/generated)

file(GLOB_RECURSE generator_inputs CONFIGURE_DEPENDS
     specs/*.yaml python/ascendstep/project/codegen/*.py python/ascendstep/project/codegen/*.j2)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${generator_inputs} python/ascendstep/spec.py
             python/ascendstep/project/aclnn_pair.py python/ascendstep/project/definition.py)

# With -m, Python looks in the working directory first, so this is the checkout's generator and not an installed one.
execute_process(
  COMMAND ${Python_EXECUTABLE} -B -m ascendstep.project.codegen ${PROJECT_SOURCE_DIR}/specs ${GENERATED_DIR}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/python
  OUTPUT_VARIABLE GENERATED_FILES
  COMMAND_ERROR_IS_FATAL ANY)

install(DIRECTORY ${GENERATED_DIR}/include ${GENERATED_DIR}/share DESTINATION ${NATIVE_DIR})
